#pragma once

#include <cstdint>
#include <optional>

#include "control/census.hpp"

namespace poolwatch::control {

/// .NET's gate thread: twice a second it reads the CPU use, and asks for one more worker if work waits and
/// nothing has started or finished for too long. It never looks at the length of the queue.
class StarvationGate {
 public:
  explicit StarvationGate(int processors) : processors_(processors) {}

  /// Call with every census, before `finds_starvation`.
  void note_progress(const Census& census);

  /// Makes the gate's check if one is due.
  bool finds_starvation(const Census& census, int goal);

  /// The process's share of all its processors between the last two checks.
  int cpu_percent() const { return cpu_percent_; }

 private:
  int processors_;

  std::uint64_t starts_and_completions_ = 0;
  int active_ = 0;
  bool was_idle_ = true;  ///< At the census before the latest.
  Duration last_progress_{};

  struct Check {
    Duration time;
    Duration cpu_time;
  };
  std::optional<Check> last_check_;
  int cpu_percent_ = 0;
};

}  // namespace poolwatch::control
