#include "maximum.hpp"

namespace poolwatch::dotnet::analysis {

void InferredMaximum::add_tick(const Tick& before, const Tick& tick, bool has_backlog) {
  constexpr std::chrono::milliseconds longest_stall_below_maximum{2800};
  // A tick that comes this late means that the whole process stood still.
  constexpr std::chrono::milliseconds longest_tick{1500};
  threads_ = tick.threads;
  has_backlog_ = has_backlog;
  if (maximum_ && tick.threads > *maximum_) maximum_.reset();
  if (!has_backlog) lose_goals();

  const Duration elapsed = tick.time - before.time;
  const bool is_stalled = has_backlog && before.queued > 0 && tick.completed == before.completed &&
                          tick.threads == before.threads && elapsed < longest_tick;
  stalled_for_ = is_stalled ? stalled_for_ + elapsed : Duration();
  if (stalled_for_ >= longest_stall_below_maximum && tick.threads > 0) maximum_ = tick.threads;
}

void InferredMaximum::add_goal(int goal) {
  // Among few workers, chance alone repeats a peak.
  constexpr int lowest_telling_peak = 8;
  constexpr int telling_repeats = 8;
  samples_at_one_goal_ = 0;
  stalled_for_ = {};
  if (maximum_ && goal > *maximum_) maximum_.reset();
  if (goal > peak_goal_) {
    peak_goal_ = goal;
    times_at_peak_ = 0;
  }
  if (goal == peak_goal_) ++times_at_peak_;
  if (has_backlog_ && times_at_peak_ >= telling_repeats && goal == peak_goal_ && goal >= threads_ &&
      goal >= lowest_telling_peak) {
    maximum_ = goal;
  }
}

void InferredMaximum::add_throughput_sample() {
  constexpr int telling_samples = 5;
  if (has_backlog_ && ++samples_at_one_goal_ >= telling_samples) maximum_ = threads_;
}

void InferredMaximum::lose_goals() { samples_at_one_goal_ = peak_goal_ = times_at_peak_ = 0; }

}  // namespace poolwatch::dotnet::analysis
