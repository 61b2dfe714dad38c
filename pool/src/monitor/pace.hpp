#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "control/census.hpp"

namespace poolwatch::detail {

/// How soon the monitor looks again: quickly while that can matter, and within a budget of CPU time.
class Pace {
 public:
  static constexpr std::chrono::milliseconds fast{1};    ///< Workers have been falling asleep.
  static constexpr std::chrono::milliseconds normal{2};  ///< Work runs, or waits for a worker.
  static constexpr std::chrono::milliseconds slow{20};   ///< Nothing can happen until a worker wakes.

  /// After each tick. `own_cpu_time` is the monitor's total.
  void note(const control::Census& census, bool has_rung, bool has_stand_ins,
            control::Duration own_cpu_time) {
    const control::Duration cpu_used = own_cpu_time - std::exchange(own_cpu_time_, own_cpu_time);
    const control::Duration elapsed = census.now - std::exchange(now_, census.now);
    cpu_debt_ = std::clamp<control::Duration>(cpu_debt_ + cpu_used * time_per_cpu_time - elapsed,
                                              -largest_credit, longest_delay);
    const bool could_grow = census.work_waiting && census.active < census.max_threads;
    // The CPU budget never delays a look that could let waiting work start.
    if (could_grow && has_stand_ins && census.newly_asleep > 0)
      cpu_debt_ = std::min<control::Duration>(cpu_debt_, {});
    if (has_rung || census.runnable > 0 || could_grow) awake_until_ = now_ + keep_pace_for;
    if (census.newly_asleep > 0 && has_stand_ins) fast_until_ = now_ + keep_pace_for;
  }

  /// If not, the doorbell should cut the interval short.
  bool is_awake() const { return now_ < awake_until_; }

  control::Duration interval() const {
    if (!is_awake()) return slow;
    return std::max<control::Duration>(now_ < fast_until_ ? fast : normal, cpu_debt_);
  }

 private:
  /// How long a faster pace is kept up after its cause.
  static constexpr std::chrono::milliseconds keep_pace_for{20};
  static constexpr int time_per_cpu_time = 20;
  /// Unused budget accumulates up to this, so that a burst is watched at the fastest pace.
  static constexpr std::chrono::milliseconds largest_credit{500};
  static constexpr std::chrono::milliseconds longest_delay{4};

  control::Duration now_{};
  control::Duration own_cpu_time_{};
  control::Duration cpu_debt_ = -largest_credit;
  control::Duration awake_until_{};
  control::Duration fast_until_{};
};

}  // namespace poolwatch::detail
