#pragma once

#include <cstdint>

#include "control/sample.hpp"

namespace poolwatch::control {

/// .NET's gate thread: twice a second it reads the CPU use, and asks for one more worker if work waits and
/// nothing has started or finished for too long. It never looks at the length of the queue.
class StarvationGate {
 public:
  explicit StarvationGate(int processors) : processors_(processors) {}

  /// Call with every sample, before `finds_starvation`.
  void note_progress(const Sample& sample);

  /// Makes the gate's check if one is due.
  bool finds_starvation(const Sample& sample, int goal);

  /// The process's share of all its processors between the last two checks.
  int cpu_percent() const { return cpu_percent_; }

 private:
  int processors_;

  std::uint64_t starts_and_completions_ = 0;
  int active_ = 0;
  Duration last_progress_{};

  Duration last_check_{};
  Duration cpu_time_at_last_check_{};
  int cpu_percent_ = 0;
};

}  // namespace poolwatch::control
