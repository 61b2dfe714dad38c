#pragma once

#include <algorithm>
#include <chrono>

#include "model/time.hpp"

namespace poolwatch::recording {

/// The time by which the recording ages.
///
/// Deleting by the system's clock would erase the recording whenever that clock is ahead, however briefly. So
/// this one advances by the time that has really passed, and follows a step of the system's clock only once
/// the step has lasted for a day of running. Time in which no daemon ran looks like such a step, so deletion
/// is a day late after a stop.
struct RetentionClock {
  /// The system's clock is followed at once if it is this close.
  static constexpr std::chrono::minutes tolerance{1};
  static constexpr std::chrono::days probation{1};

  Time time{};  ///< The epoch until it first advances.
  /// How far the system's clock is ahead: the least that it has been during `error_for`. Zero if they agree.
  Duration error{};
  Duration error_for{};

  /// `elapsed` is the time since the last call, by a clock that cannot be set.
  void advance(Time system_time, Duration elapsed) {
    const Duration ahead = system_time - (time + elapsed);
    if (time == Time() || std::chrono::abs(ahead) <= tolerance) {
      *this = {system_time};
      return;
    }
    time += elapsed;
    if (error == Duration() || (error > Duration()) != (ahead > Duration())) {
      *this = {time, ahead};
      return;
    }
    error = ahead > Duration() ? std::min(error, ahead) : std::max(error, ahead);
    error_for += elapsed;
    if (error_for >= probation) *this = {time + error};
  }

  /// What to count ages from. A system's clock that is behind counts at once, since new samples bear its
  /// time.
  Time now(Time system_time) const { return std::min(time, system_time); }
};

}  // namespace poolwatch::recording
