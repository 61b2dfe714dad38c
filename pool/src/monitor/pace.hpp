#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "control/census.hpp"

namespace poolwatch::detail {

/// How soon the monitor looks again: quickly while that can matter, and within a budget of CPU time.
class Pace {
 public:
  static constexpr std::chrono::milliseconds alert{1};   ///< Workers have been falling asleep.
  static constexpr std::chrono::milliseconds normal{2};  ///< Work runs, or waits for a worker.
  static constexpr std::chrono::milliseconds slow{20};   ///< Nothing can happen until a worker wakes.

  /// After each tick. `own_cpu_time` is the monitor's total.
  void note(const control::Census& census, bool has_rung, bool has_stand_ins,
            control::Duration own_cpu_time) {
    const control::Duration effort = own_cpu_time - std::exchange(own_cpu_time_, own_cpu_time);
    const control::Duration elapsed = census.now - std::exchange(now_, census.now);
    overdraft_ = std::clamp<control::Duration>(overdraft_ + effort * time_per_effort - elapsed, -savings,
                                               longest_delay);
    const bool could_grow = census.work_waiting && census.active < census.max_threads;
    // The budget is for watching. A look that lets waiting work start is not put off.
    if (could_grow && has_stand_ins && census.newly_asleep > 0)
      overdraft_ = std::min<control::Duration>(overdraft_, {});
    if (has_rung || census.runnable > 0 || could_grow) awake_until_ = now_ + linger;
    if (census.newly_asleep > 0 && has_stand_ins) alert_until_ = now_ + linger;
  }

  /// If not, the doorbell should cut the interval short.
  bool is_awake() const { return now_ < awake_until_; }

  control::Duration interval() const {
    if (!is_awake()) return slow;
    return std::max<control::Duration>(now_ < alert_until_ ? alert : normal, overdraft_);
  }

 private:
  /// How long a faster pace is kept up after its cause.
  static constexpr std::chrono::milliseconds linger{20};
  static constexpr int time_per_effort = 20;
  /// Lets a burst be met at full speed.
  static constexpr std::chrono::milliseconds savings{500};
  static constexpr std::chrono::milliseconds longest_delay{4};

  control::Duration now_{};
  control::Duration own_cpu_time_{};
  control::Duration overdraft_ = -savings;
  control::Duration awake_until_{};
  control::Duration alert_until_{};
};

}  // namespace poolwatch::detail
