#include "control/dotnet_policy.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {

DotnetPolicy::DotnetPolicy(Settings settings, int min_threads)
    : decision_{min_threads, Reason::initializing}, gate_(settings.processors), climber_(settings.seed) {
  if (settings.cooperative_blocking) blocking_.emplace(settings.processors);
  climber_.follow(decision_);
}

Decision DotnetPolicy::step(const Sample& sample) {
  gate_.note_progress(sample);
  const bool saw_completions = sample.completed != std::exchange(completed_, sample.completed);
  const bool imposed = obey_limits(sample) || follow_idle_exits(sample) || cover_declared_waits(sample) ||
                       relieve_starvation(sample);
  if (imposed) {
    climber_.follow(decision_);
  } else if (saw_completions) {  // Hill climbing has no timer: in .NET, a worker that finishes runs it.
    climb(sample);
  }
  return decision_;
}

bool DotnetPolicy::obey_limits(const Sample& sample) {
  return decide({std::clamp(decision_.goal, sample.min_threads, sample.max_threads), Reason::limits_changed});
}

bool DotnetPolicy::follow_idle_exits(const Sample& sample) {
  const bool some_exited = sample.threads < std::exchange(threads_, sample.threads);
  return some_exited &&
         decide({std::clamp(sample.threads, floor(sample), decision_.goal), Reason::thread_timed_out});
}

bool DotnetPolicy::cover_declared_waits(const Sample& sample) {
  return blocking_ && decide({blocking_->adjust(sample, decision_.goal), Reason::cooperative_blocking});
}

bool DotnetPolicy::relieve_starvation(const Sample& sample) {
  // The gate goes first, to keep its rhythm and its CPU reading while suspended.
  return gate_.finds_starvation(sample, decision_.goal) && !suspended() &&
         decide({sample.active + 1, Reason::starvation});
}

void DotnetPolicy::climb(const Sample& sample) {
  const Duration elapsed = sample.now - measuring_since_;
  // Until surplus workers have parked, the throughput is not that of the goal.
  if (elapsed <= climber_.interval() || sample.active > decision_.goal || suspended()) return;
  decide(climber_.update({.goal = decision_.goal,
                          .elapsed = elapsed,
                          .completions = sample.completed - completed_before_measuring_,
                          .cpu_percent = gate_.cpu_percent(),
                          .floor = floor(sample),
                          .ceiling = sample.max_threads}));
  measuring_since_ = sample.now;
  completed_before_measuring_ = sample.completed;
}

bool DotnetPolicy::decide(const Decision& decision) {
  if (decision.goal == decision_.goal) return false;
  decision_ = decision;
  return true;
}

/// Hill climbing and idle exits leave alone the workers that stand in for declared waits.
int DotnetPolicy::floor(const Sample& sample) const {
  return blocking_ ? std::min(decision_.goal, CooperativeBlocking::target(sample)) : sample.min_threads;
}

}  // namespace poolwatch::control
