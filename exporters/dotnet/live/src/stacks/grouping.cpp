#include "stacks/grouping.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace poolwatch::dotnet {

Stacks group_workers(const std::vector<SeenWorker>& workers) {
  using Key = std::tuple<bool, std::optional<Site>, std::optional<WaitKind>, std::string>;

  std::map<Key, StackGroup> groups;
  for (const auto& [stack, request_path, unmoved_for] : workers) {
    StackGroup& group = groups[{stack.is_idle, stack.site, stack.wait, stack.inlined_handler}];
    if (++group.count == 1) {
      group.lane = request_path;
      group.site = stack.site;
      for (const Frame& frame : stack.frames) group.frames.push_back(frame.site);
    }
    if (!stack.wait) continue;
    group.waits_for = {.kind = stack.wait};
    group.is_convoy = stack.wait == WaitKind::lock || stack.wait == WaitKind::permit;
    group.blocked_for = std::max(group.blocked_for, unmoved_for);
  }

  Stacks stacks;
  for (auto& entry : groups) stacks.groups.push_back(std::move(entry.second));
  // One that waits for a lock comes before the one that holds it, since it is the one that others will join.
  std::ranges::stable_sort(stacks.groups, std::greater(), [](const StackGroup& group) {
    return std::tuple(group.count, group.is_convoy, group.waits_for.has_value());
  });
  return stacks;
}

}  // namespace poolwatch::dotnet
