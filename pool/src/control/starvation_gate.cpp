#include "control/starvation_gate.hpp"

#include <utility>

namespace poolwatch::control {
namespace {

constexpr Duration gate_period = std::chrono::milliseconds(500);
constexpr int busy_cpu_percent = 80;
constexpr Duration timeout_per_worker_when_busy = std::chrono::seconds(1);

}  // namespace

void StarvationGate::note_progress(const Census& census) {
  const std::uint64_t starts_and_completions = census.started + census.completed;
  // A worker that has been woken counts before it takes its item, or the end of an idle spell would look
  // like a long stall.
  if (starts_and_completions != starts_and_completions_ || census.active > active_) {
    last_progress_ = census.now;
  }
  starts_and_completions_ = starts_and_completions;
  was_idle_ = std::exchange(active_, census.active) == 0;
}

bool StarvationGate::finds_starvation(const Census& census, int goal) {
  // .NET's gate sleeps while the pool is idle, and wakes just after the first workers.
  if (was_idle_) return false;
  const Check check{census.now, census.process_cpu_time};
  if (!last_check_) last_check_ = check;
  const Duration due = last_check_->time + gate_period;
  if (census.now < due) return false;
  const std::chrono::duration<double> cpu_time = check.cpu_time - last_check_->cpu_time;
  cpu_percent_ = static_cast<int>(100 * (cpu_time / (check.time - last_check_->time)) / processors_);
  last_check_ = check;

  // The worker that one check adds makes progress just after it, so the next check falls just short. That
  // is why .NET adds one thread a second, not two. Counting to `now` would let a late census pass the
  // threshold.
  const Duration stalled_for = due - last_progress_;
  const Duration stall_timeout =
      cpu_percent_ < busy_cpu_percent ? gate_period : goal * timeout_per_worker_when_busy;
  return census.work_waiting && stalled_for >= stall_timeout && goal <= census.active &&
         census.active < census.max_threads;
}

}  // namespace poolwatch::control
