#include "diagnosis/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "diagnosis/phrases.hpp"

namespace poolwatch::diagnosis {

std::string describe_start(const Observation& pool, bool is_restart) {
  const std::string what = is_restart ? "Restarted" : "Watching began";
  return pool.process ? fmt::format("{}: process {}", what, pool.process->pid) : what;
}

std::optional<std::string> describe_new_limits(const Observation& before, const Observation& after) {
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view name, std::optional<int> was, std::optional<int> is) {
    const auto shown = [](int limit) { return limit == 0 ? "none" : std::to_string(limit); };
    if (was && is && was != is)
      changes.push_back(fmt::format("{} from {} to {}", name, shown(*was), shown(*is)));
  };
  if (!before.relief && !after.relief) compare("the minimum", before.min_threads, after.min_threads);
  compare("the maximum", before.max_threads, after.max_threads);
  for (std::size_t i = 0; i < std::min(before.lanes.size(), after.lanes.size()); ++i) {
    const int was = before.lanes[i].max_concurrency;
    const int is = after.lanes[i].max_concurrency;
    if (was != is) compare("the limit of " + lane_phrase(after.lanes[i].name), was, is);
  }
  if (changes.empty()) return std::nullopt;
  return fmt::format("Changed {}", fmt::join(changes, ", "));
}

std::optional<std::string> ReliefAnnouncer::announce(const Observation& pool) {
  const bool is_first = !std::exchange(has_observed_, true);
  if (!told_ && !pool.relief) return std::nullopt;
  if (!pool.relief) {
    told_.reset();
    if (!pool.min_threads) return "Relief ended";
    return fmt::format("Relief ended: the minimum is {}", *pool.min_threads);
  }
  const int minimum = pool.relief->min_threads;
  if (!told_) {
    told_ = pool.relief;
    if (is_first)
      return fmt::format("Relief is under way: the minimum was {}, and is {}", told_->original_min_threads,
                         minimum);
    if (minimum == told_->original_min_threads)
      return fmt::format("Relief began: the minimum is still {}", minimum);
    return fmt::format("Relief began: the minimum was {}, and is {}", told_->original_min_threads, minimum);
  }
  if (minimum < 2 * told_->min_threads && told_->min_threads < 2 * minimum) return std::nullopt;
  return fmt::format("Relief moved the minimum from {} to {}", std::exchange(told_->min_threads, minimum),
                     minimum);
}

}  // namespace poolwatch::diagnosis
