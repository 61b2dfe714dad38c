#include "diagnosis/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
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
  compare("the minimum", before.min_threads, after.min_threads);
  compare("the maximum", before.max_threads, after.max_threads);
  for (std::size_t i = 0; i < std::min(before.lanes.size(), after.lanes.size()); ++i) {
    const int was = before.lanes[i].max_concurrency;
    const int is = after.lanes[i].max_concurrency;
    if (was != is) compare("the limit of " + lane_phrase(after.lanes[i].name), was, is);
  }
  if (changes.empty()) return std::nullopt;
  return fmt::format("Changed {}", fmt::join(changes, ", "));
}

}  // namespace poolwatch::diagnosis
