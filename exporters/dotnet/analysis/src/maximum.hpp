#pragma once

#include <optional>

#include "counters.hpp"

namespace poolwatch::dotnet::analysis {

/// A maximum that the program set before we attached is told by no event. It shows once it is reached: while
/// work waits, the pool fails to do one of three things that it always does below its maximum.
///
/// - When no item leaves the queue for half a second, it adds a worker.
/// - Hill climbing moves the goal up or down after every second sample of the throughput.
/// - The peaks of those moves wander.
class InferredMaximum {
 public:
  void add_tick(const Tick& before, const Tick& tick, bool has_backlog);
  void add_goal(int goal);
  void add_throughput_sample();
  void lose_goals();
  /// While the processors are busy, the pool waits far longer before it adds a worker.
  void excuse_stall() { stalled_for_ = {}; }

  std::optional<int> value() const { return maximum_; }

 private:
  std::optional<int> maximum_;
  int threads_ = 0;

  // Each of these counts during one backlog.
  bool has_backlog_ = false;
  Duration stalled_for_{};  ///< With no item completed and no worker added.
  int samples_at_one_goal_ = 0;
  int peak_goal_ = 0;
  int times_at_peak_ = 0;
};

}  // namespace poolwatch::dotnet::analysis
