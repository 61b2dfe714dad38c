#include "grouping.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace poolwatch::dotnet::analysis {
namespace {

StackGroup first_of_group(const SeenThread& thread) {
  StackGroup group{.lane = thread.place.lane,
                   .site = thread.place.site,
                   .waits_for = thread.wait,
                   .work = thread.work(),
                   .is_dedicated = !thread.is_worker};
  for (const trace::Frame& frame : thread.stack->frames) group.frames.push_back(frame.site);
  // Listeners that share a semaphore wait for work, and not for each other.
  group.is_convoy = thread.wait && group.work != Work::listener &&
                    (thread.waits_for(WaitKind::lock) || thread.waits_for(WaitKind::permit) ||
                     thread.wait->detail == WaitDetail::standard_output);
  return group;
}

/// A handler that was inlined has no frame, so its line is put in where it would be.
std::vector<Site> frames_with_site(const SeenThread& thread) {
  std::vector<Site> frames;
  for (const trace::Frame& frame : thread.stack->frames) {
    if (thread.place.site && frame.site.function == thread.stack->inlined_handler)
      frames.push_back(*thread.place.site);
    frames.push_back(frame.site);
  }
  return frames;
}

void add_to_group(StackGroup& group, const SeenThread& thread) {
  ++group.count;
  if (const auto& site = thread.stack->caller) {
    const auto caller = std::ranges::find(group.callers, *site, &Caller::site);
    ++(caller != group.callers.end() ? *caller : group.callers.emplace_back(Caller{*site})).count;
  }
  if (!thread.wait) return;
  group.blocked_for = std::max(group.blocked_for, thread.unmoved_for);
  const auto certainty = [](const WaitsFor& wait) {
    return std::pair(wait.holder.has_value(), wait.holder_thread && !wait.holder_thread->is_probable);
  };
  if (certainty(*thread.wait) > certainty(*group.waits_for)) group.waits_for = thread.wait;
}

}  // namespace

std::vector<StackGroup> group_threads(const std::vector<SeenThread>& threads) {
  std::set<trace::ThreadId> holders;
  for (const SeenThread& thread : threads) {
    if (thread.wait && thread.wait->holder_thread) holders.insert(thread.wait->holder_thread->id);
  }

  using Key = std::tuple<bool, bool, std::optional<Site>, std::string, Work, std::optional<WaitKind>,
                         std::optional<WaitDetail>>;
  std::map<Key, StackGroup> by_key;
  std::map<std::pair<const StackGroup*, const ThreadStack*>, std::size_t> path_of;
  for (const SeenThread& thread : threads) {
    if (!thread.is_worker && !thread.place.site && !holders.contains(thread.id)) continue;
    const WaitsFor* wait = thread.wait ? &*thread.wait : nullptr;
    const auto [entry, is_new] = by_key.try_emplace(
        {thread.is_worker, thread.is_idle(), thread.place.site, thread.stack->inlined_handler, thread.work(),
         wait != nullptr ? wait->kind : std::nullopt, wait != nullptr ? wait->detail : std::nullopt});
    if (is_new) entry->second = first_of_group(thread);
    add_to_group(entry->second, thread);
    if (!thread.is_worker || !thread.wait) continue;
    std::vector<CallPath>& paths = entry->second.paths;
    const auto [path, is_new_path] = path_of.try_emplace({&entry->second, thread.stack.get()}, paths.size());
    if (is_new_path) paths.push_back({frames_with_site(thread)});
    ++paths[path->second].count;
  }

  std::vector<StackGroup> groups;
  for (auto& [key, group] : by_key) {
    std::ranges::stable_sort(group.callers, std::greater(), &Caller::count);
    groups.push_back(std::move(group));
  }
  // One that waits for a lock comes before the one that holds it, since it is the one that others will join.
  std::ranges::stable_sort(groups, std::greater(), [](const StackGroup& group) {
    return std::tuple(!group.is_dedicated, group.count, group.is_convoy, group.waits_for.has_value());
  });
  return groups;
}

}  // namespace poolwatch::dotnet::analysis
