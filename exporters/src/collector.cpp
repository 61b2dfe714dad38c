#include "poolwatch/collector.hpp"

#include <fmt/core.h>

#include <mutex>
#include <stdexcept>

#include "formats/catalog.hpp"
#include "text/text.hpp"

namespace poolwatch {
namespace {

[[noreturn]] void refuse_namesake(std::string_view kind, std::string_view name) {
  throw std::invalid_argument(fmt::format(
      "poolwatch: the collector has a {} named \"{}\" already; give each its own name in its options", kind,
      exporters::printable(name)));
}

}  // namespace

struct Collector::State {
  struct WatchedPool {
    explicit WatchedPool(const ThreadPool& watched) : pool(&watched), recorder(watched) {}

    const ThreadPool* pool;
    exporters::Recorder recorder;
  };

  exporters::NameSets names = 0;
  exporters::ConstantLabels labels;

  std::mutex mutex;
  std::map<std::string, WatchedPool> pools;
  std::map<std::string, const detail::UntypedBlock*> blocks;
};

Collector::Collector(const CollectorOptions& options) : state_(std::make_unique<State>()) {
  for (const std::string& name : options.names) state_->names |= exporters::parse_name_sets(name);
  exporters::check_constant_labels(options.labels);
  state_->labels = options.labels;
}

Collector::Collector(const ThreadPool& pool, const CollectorOptions& options) : Collector(options) {
  add(pool);
}

Collector::~Collector() = default;

void Collector::add(const ThreadPool& pool) {
  const std::string name = pool.stats().name;
  const std::lock_guard lock(state_->mutex);
  if (!state_->pools.try_emplace(name, pool).second) refuse_namesake("pool", name);
}

void Collector::add(const detail::UntypedBlock& block) {
  const std::string name = block.stats().name;
  const std::lock_guard lock(state_->mutex);
  if (!state_->blocks.try_emplace(name, &block).second) refuse_namesake("block", name);
}

void Collector::remove(const ThreadPool& pool) {
  const std::lock_guard lock(state_->mutex);
  std::erase_if(state_->pools, [&](const auto& entry) { return entry.second.pool == &pool; });
}

void Collector::remove(const detail::UntypedBlock& block) {
  const std::lock_guard lock(state_->mutex);
  std::erase_if(state_->blocks, [&](const auto& entry) { return entry.second == &block; });
}

std::vector<prometheus::MetricFamily> Collector::Collect() const {
  exporters::Families families(state_->names, state_->labels);
  add_process_metrics(families, exporters::read_process_stats());
  const std::lock_guard lock(state_->mutex);
  for (const auto& [name, watched] : state_->pools) {
    const exporters::Snapshot snapshot = watched.recorder.snapshot();
    add_pool_metrics(families, snapshot);
    add_dotnet_metrics(families, snapshot, {{"pool", name}});
  }
  for (const auto& [name, block] : state_->blocks) add_block_metrics(families, block->stats());
  return std::move(families).take();
}

}  // namespace poolwatch
