#include "poolwatch/collector.hpp"

#include <fmt/format.h>

#include <mutex>
#include <stdexcept>

#include "block_metrics.hpp"
#include "formats/catalog.hpp"
#include "native/own_process.hpp"
#include "native/pool_source.hpp"
#include "sampling/watchlist.hpp"
#include "text/text.hpp"

namespace poolwatch {

struct Collector::State {
  formats::NameSets names = 0;
  formats::ConstantLabels labels;
  LibraryCode library_code;
  sampling::Watchlist sources;

  std::mutex mutex;
  std::map<const ThreadPool*, std::string> pool_names;
  std::map<std::string, const detail::UntypedBlock*> blocks;
};

Collector::Collector(const CollectorOptions& options) : state_(std::make_unique<State>()) {
  state_->names = formats::parse_name_sets(options.names);
  formats::check_constant_labels(options.labels);
  state_->labels = options.labels;
  state_->library_code = {options.library_code};
}

Collector::Collector(const ThreadPool& pool, const CollectorOptions& options) : Collector(options) {
  add(pool);
}

Collector::~Collector() = default;

void Collector::add(const ThreadPool& pool) {
  const auto source = native::make_pool_source(pool, {}, state_->library_code);
  state_->sources.add(source);
  const std::lock_guard lock(state_->mutex);
  state_->pool_names[&pool] = source->info().name;
}

void Collector::add(const detail::UntypedBlock& block) {
  const std::string name = block.stats().name;
  const std::lock_guard lock(state_->mutex);
  if (!state_->blocks.try_emplace(name, &block).second) {
    throw std::invalid_argument(fmt::format(
        "poolwatch: the collector has a block named \"{}\" already; give each its own name in its options",
        text::printable(name)));
  }
}

void Collector::remove(const ThreadPool& pool) {
  const std::lock_guard lock(state_->mutex);
  if (const auto entry = state_->pool_names.extract(&pool)) state_->sources.remove(entry.mapped());
}

void Collector::remove(const detail::UntypedBlock& block) {
  const std::lock_guard lock(state_->mutex);
  std::erase_if(state_->blocks, [&](const auto& entry) { return entry.second == &block; });
}

std::vector<prometheus::MetricFamily> Collector::Collect() const {
  formats::Families families(state_->names, state_->labels);
  add_build_info(families);
  add_process_metrics(families, native::read_process_stats());
  add_source_metrics(families, state_->sources.snapshots(), formats::PoolLabel::on_all);
  const std::lock_guard lock(state_->mutex);
  for (const auto& [name, block] : state_->blocks) exporters::add_block_metrics(families, block->stats());
  return std::move(families).take();
}

}  // namespace poolwatch
