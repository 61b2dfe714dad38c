#include "sampling/watchlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::sampling {

template <class Test>
void Watchlist::remove_if(Test test) {
  std::vector<std::shared_ptr<Sampler>> removed;  // They end outside the lock, since that may take a while.
  const std::lock_guard lock(mutex_);
  const auto leaving = std::ranges::stable_partition(samplers_, [&](const auto& one) { return !test(*one); });
  std::ranges::move(leaving, std::back_inserter(removed));
  samplers_.erase(leaving.begin(), leaving.end());
}

void Watchlist::add(std::shared_ptr<Source> source, Position position) {
  const std::lock_guard adding(adding_);
  if (const auto existing = find(source->info().name)) {
    existing->snapshot();  // Finds out whether it has just ended.
    if (!existing->has_ended()) {
      throw std::invalid_argument(fmt::format(
          "poolwatch: a pool named \"{}\" is watched already; give each its own name in its options",
          text::printable(source->info().name)));
    }
  }
  auto sampler = std::make_shared<Sampler>(std::move(source), options_);
  const std::lock_guard lock(mutex_);
  samplers_.insert(position == Position::first ? samplers_.begin() : samplers_.end(), std::move(sampler));
}

void Watchlist::remove(std::string_view name) {
  remove_if([&](const Sampler& sampler) { return sampler.info().name == name; });
}

void Watchlist::clear() {
  remove_if([](const Sampler&) { return true; });
}

std::vector<std::shared_ptr<Sampler>> Watchlist::samplers() {
  remove_if([](const Sampler& sampler) { return sampler.has_ended(); });
  const std::lock_guard lock(mutex_);
  return samplers_;
}

std::shared_ptr<Sampler> Watchlist::find(std::string_view name) {
  // Names are compared as valid UTF-8, since that is how a client got them.
  const auto all = samplers();
  const auto found = std::ranges::find(all, text::valid_utf8(name),
                                       [](const auto& one) { return text::valid_utf8(one->info().name); });
  return found == all.end() ? nullptr : *found;
}

}  // namespace poolwatch::sampling
