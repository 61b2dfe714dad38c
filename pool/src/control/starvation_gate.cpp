#include "control/starvation_gate.hpp"

namespace poolwatch::control {
namespace {

constexpr Duration gate_period = std::chrono::milliseconds(500);
constexpr int busy_cpu_percent = 80;
constexpr Duration patience_per_worker_when_busy = std::chrono::seconds(1);

}  // namespace

void StarvationGate::note_progress(const Sample& sample) {
  const std::uint64_t starts_and_completions = sample.started + sample.completed;
  // A worker that has been woken counts before it takes its item, or the end of an idle spell would look
  // like a long stall.
  if (starts_and_completions != starts_and_completions_ || sample.active > active_) {
    last_progress_ = sample.now;
  }
  starts_and_completions_ = starts_and_completions;
  active_ = sample.active;
}

bool StarvationGate::finds_starvation(const Sample& sample, int goal) {
  const Duration due = last_check_ + gate_period;
  if (sample.now < due) return false;
  const std::chrono::duration<double> cpu_time = sample.process_cpu_time - cpu_time_at_last_check_;
  cpu_percent_ = static_cast<int>(100 * (cpu_time / (sample.now - last_check_)) / processors_);
  last_check_ = sample.now;
  cpu_time_at_last_check_ = sample.process_cpu_time;

  // The worker that one check adds makes progress just after it, so the next check falls just short. That
  // is why .NET adds one thread a second, not two. Counting to `now` would let a late sample tip it over.
  const Duration stalled_for = due - last_progress_;
  const Duration patience =
      cpu_percent_ < busy_cpu_percent ? gate_period : goal * patience_per_worker_when_busy;
  return sample.work_waiting && stalled_for >= patience && goal <= sample.active &&
         sample.active < sample.max_threads;
}

}  // namespace poolwatch::control
