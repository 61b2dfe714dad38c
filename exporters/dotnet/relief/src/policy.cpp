#include "relief/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/phrases.hpp"

namespace poolwatch::dotnet::relief {
namespace {

/// Whether it is a wait for something that serves only so many at once.
bool is_queue(const WaitsFor& wait) {
  return wait.kind == WaitKind::lock || wait.kind == WaitKind::permit ||
         wait.detail == WaitDetail::standard_output || wait.detail == WaitDetail::connection_pool;
}

/// Whether each new worker would end up in this wait too.
bool swallows_workers(const WaitsFor& wait) {
  return is_queue(wait) || wait.detail == WaitDetail::parallel_loop;
}

std::string objection_to(const WaitsFor& wait, const std::optional<Site>& site) {
  const std::string where = site ? " in " + diagnosis::phrase(*site) : "";
  if (!is_queue(wait)) return fmt::format("a Parallel loop{} would take them too", where);
  return fmt::format("they would only queue behind the workers{}, which are {}", where,
                     diagnosis::phrase(wait));
}

int count_listeners(const Stacks& stacks) {
  int listeners = 0;
  for (const StackGroup& group : stacks.groups) {
    if (!group.is_dedicated && group.work == Work::listener) listeners += group.count;
  }
  return listeners;
}

}  // namespace

Cap choose_cap(const Rooms& rooms, int workers, int pool_maximum, std::optional<int> asked) {
  Cap cap{asked.value_or(usual_cap)};
  const auto lower_to = [&](std::int64_t threads, const std::string& limit) {
    if (threads < cap.threads) cap = {static_cast<int>(threads), limit};
  };
  if (rooms.has_hidden_limits && !asked)
    lower_to(cap_for_hidden_limits, "a cgroup whose limits we cannot read");
  for (const Room& room : rooms.known)
    lower_to(std::max<std::int64_t>(workers + room.threads, 0) / 2, room.limit);
  lower_to(pool_maximum, "its pool's maximum");
  return cap;
}

std::optional<std::string> find_objection(const Stacks& stacks) {
  int blocked = 0;
  int swallowed = 0;
  std::optional<std::string> largest;
  for (const StackGroup& group : stacks.groups) {
    if (!group.waits_for || group.is_dedicated || group.work == Work::listener) continue;
    blocked += group.count;
    if (!swallows_workers(*group.waits_for)) continue;
    swallowed += group.count;
    if (!largest) largest = objection_to(*group.waits_for, group.site);
  }
  // With two workers, a convoy is one that holds the lock and one that waits.
  return 2 * swallowed >= blocked ? largest : std::nullopt;
}

std::optional<std::string> find_objection(const Snapshot& snapshot) {
  if (snapshot.pool && snapshot.pool->own_stacks && snapshot.pool->own_stacks->latest)
    return find_objection(*snapshot.pool->own_stacks->latest);
  const std::optional<Culprit>& culprit = snapshot.findings.diagnosis.culprit;
  if (!culprit || !culprit->waits_for || !swallows_workers(*culprit->waits_for)) return std::nullopt;
  return objection_to(*culprit->waits_for, culprit->site);
}

bool calls_for_relief(const Snapshot& snapshot) {
  const Diagnosis& diagnosis = snapshot.findings.diagnosis;
  // With no culprit, nothing has shown yet that the workers do not queue for a lock.
  return snapshot.pool && !snapshot.pool->relief && diagnosis.verdict == Verdict::starved &&
         diagnosis.threads_needed && diagnosis.culprit && !find_objection(snapshot);
}

bool NeedTracker::is_still_needed(Duration now, const Snapshot& snapshot, int busy, int original_minimum) {
  const Verdict verdict = snapshot.findings.diagnosis.verdict;
  if (snapshot.pool && snapshot.pool->own_stacks && snapshot.pool->own_stacks->latest)
    listeners_ = count_listeners(*snapshot.pool->own_stacks->latest);
  const int working = busy - listeners_;
  // Stacks are taken only now and then, so many busy workers count as a need whatever the verdict.
  const bool needs_threads = verdict == Verdict::starved ||
                             (verdict == Verdict::compensating && working > original_minimum) ||
                             working > 2 * original_minimum + 2;
  const bool would_not_help = verdict == Verdict::cpu_saturated || find_objection(snapshot);
  if (!last_needed_ || (needs_threads && !would_not_help)) last_needed_ = now;
  return now - *last_needed_ < calm_before_end;
}

}  // namespace poolwatch::dotnet::relief
