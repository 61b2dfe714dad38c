#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "control/census.hpp"
#include "control/containment.hpp"
#include "control/cpu_ceiling.hpp"

namespace poolwatch::control {

/// Gives blocking work the threads that it asks for, unless they would only queue: for the processors
/// (CpuCeiling) or for anything else (Containment). It shares the workers among the lanes by time.
/// docs/library.md has the rules in words.
class AdaptivePolicy {
 public:
  Decision step(const Census& census);

 private:
  struct Lane {
    Duration cpu_time{};
    Duration blocked_time{};
    double recent_use = 0;  ///< Nanoseconds, fading.
  };

  void adjust_headroom(const Census& census);
  /// Runnable workers beyond the minimum, to use the processors of those that block between two looks.
  int spare_workers(const Census& census);
  void rank_lanes(Duration elapsed, const Census& census, std::span<const LaneLimit> limits);

  Containment containment_;
  CpuCeiling ceiling_;
  std::vector<Lane> lanes_;
  std::vector<std::uint8_t> order_;  ///< The lane that has lately had the least time first.
  /// Workers admitted ahead of detection, because those before them all blocked. Detection alone would start
  /// only `min_threads` blocking items a tick.
  double headroom_ = 0;
  Duration spares_until_{};
  Duration last_tick_{};
  bool was_active_ = false;
  std::optional<std::pair<int, int>> thread_limits_;
};

}  // namespace poolwatch::control
