#include "control/dotnet_policy.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {

DotnetPolicy::DotnetPolicy(Settings settings, int min_threads)
    : decision_{min_threads, Reason::initializing}, gate_(settings.processors), climber_(settings.seed) {
  if (settings.cooperative_blocking) blocking_.emplace(settings.processors);
  // A .NET service runs work items while it starts, so hill climbing has its first sample before any request.
  // That sets the phase of its wave when a load begins, which steers its next 32 samples.
  climber_.update({.goal = min_threads,
                   .elapsed = std::chrono::seconds(1),
                   .completions = 1,
                   .floor = min_threads,
                   .ceiling = min_threads});
}

Decision DotnetPolicy::step(const Census& census) {
  gate_.note_progress(census);
  server_items_.note(census);
  const bool saw_completions = census.completed != std::exchange(completed_, census.completed);
  const bool imposed = apply_limits(census) || follow_idle_exits(census) || cover_declared_waits(census) ||
                       relieve_starvation(census);
  if (imposed) {
    climber_.follow(decision_);
  } else if (saw_completions) {  // Hill climbing has no timer: in .NET, a worker that finishes runs it.
    climb(census);
  }
  return decision_;
}

bool DotnetPolicy::apply_limits(const Census& census) {
  return decide({std::clamp(decision_.goal, census.min_threads, census.max_threads), Reason::limits_changed});
}

bool DotnetPolicy::follow_idle_exits(const Census& census) {
  const bool some_exited = census.threads < std::exchange(threads_, census.threads);
  return some_exited &&
         decide({std::clamp(census.threads, floor(census), decision_.goal), Reason::thread_timed_out});
}

bool DotnetPolicy::cover_declared_waits(const Census& census) {
  return blocking_ && decide({blocking_->adjust(census, decision_.goal), Reason::cooperative_blocking});
}

bool DotnetPolicy::relieve_starvation(const Census& census) {
  // The gate is asked first, so that its period and its CPU reading go on while it is suspended.
  return gate_.finds_starvation(census, decision_.goal) && !suspended() &&
         decide({census.active + 1, Reason::starvation});
}

void DotnetPolicy::climb(const Census& census) {
  const Duration elapsed = census.now - measuring_since_;
  // Until surplus workers have parked, the throughput is not that of the goal.
  if (elapsed <= climber_.interval() || census.active > decision_.goal || suspended()) return;
  const std::uint64_t completed = census.completed + server_items_.completed();
  decide(climber_.update({.goal = decision_.goal,
                          .elapsed = elapsed,
                          .completions = completed - completed_before_measuring_,
                          .cpu_percent = gate_.cpu_percent(),
                          .floor = floor(census),
                          .ceiling = census.max_threads}));
  measuring_since_ = census.now;
  completed_before_measuring_ = completed;
}

bool DotnetPolicy::decide(const Decision& decision) {
  if (decision.goal == decision_.goal) return false;
  decision_ = decision;
  return true;
}

/// Hill climbing and idle exits leave alone the workers that stand in for declared waits.
int DotnetPolicy::floor(const Census& census) const {
  return blocking_ ? std::min(decision_.goal, CooperativeBlocking::target(census)) : census.min_threads;
}

}  // namespace poolwatch::control
