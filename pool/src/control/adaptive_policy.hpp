#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "control/census.hpp"
#include "control/lane_limiter.hpp"

namespace poolwatch::control {

/// Keeps about `min_threads` workers runnable, shares them among the lanes, and contains a lane that does not
/// scale. Its goal leaves out the stand-ins for blocked workers: the scheduler adds those as they come and
/// go.
class AdaptivePolicy {
 public:
  Decision step(const Census& census);

  /// After step(): see LaneLimiter.
  int lane_limit(std::size_t lane) const { return lanes_[lane].limit; }
  /// After step(): lane indices, the one that has lately had the least time first.
  std::span<const std::uint8_t> lane_order() const { return order_; }

 private:
  struct Lane {
    LaneLimiter limiter{};
    int limit = 0;
    Duration cpu_time{};
    Duration blocked_time{};
    double recent_use = 0;  ///< Nanoseconds, fading.
  };

  void adjust_headroom(const Census& census);
  void rank_lanes(const Census& census, Duration elapsed);

  std::vector<Lane> lanes_;
  std::vector<LaneLimit> limits_out_;
  std::vector<std::uint8_t> order_;
  /// Workers admitted ahead of detection, because those before them all blocked. Detection alone would start
  /// only `min_threads` blocking items a tick.
  double headroom_ = 0;
  Duration last_tick_{};
  Duration steady_time_{};  ///< Leaves out the time for which the process was stopped.
  bool was_active_ = false;
  std::optional<std::pair<int, int>> limits_;
};

}  // namespace poolwatch::control
