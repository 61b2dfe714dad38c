#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "control/census.hpp"

namespace poolwatch::control {

/// ConvoyEvidence that the workers of some lanes form a *convoy*: they queue for something that serves only
/// so many at once.
struct ConvoyEvidence {
  std::vector<std::size_t> lanes{};
  int queuing = 0;             ///< About how many of their workers add nothing but length to the queue.
  Duration gap{};              ///< About how long they may go without finishing an item.
  std::uintptr_t address = 0;  ///< Of the futex that they wait on, if it is one.
  Duration wait{};             ///< How long their items have lately waited; 0 if the address is known.
  double throughput = 0;       ///< Waits ended a second, which a limit should not lower.
};

/// About how many of the lane's workers may be in a queue. One that sleeps on a timer is not.
inline double possible_queuers(const LaneCensus& lane) {
  return lane.examined == 0 ? 0 : 1.0 * lane.asleep * (lane.examined - lane.on_timer) / lane.examined;
}

/// Even when a trial halves it, a lock always has a next holder waiting, and `min_threads` items may run.
inline int lowest_limit(const Census& census) { return 2 * std::max(4, census.min_threads); }

/// The lanes' work in flight. Bare items that began with no limit are not among `in_flight`.
inline int load_of(std::span<const std::size_t> lanes, const Census& census) {
  int load = 0;
  for (const std::size_t index : lanes) {
    const LaneCensus& lane = census.lanes[index];
    load += std::max(lane.in_flight, lane.asleep + lane.runnable);
  }
  return load;
}

/// Whether even the lowest limit would hold back some of the lanes' work.
inline bool is_worth_limiting(std::span<const std::size_t> lanes, const Census& census) {
  return load_of(lanes, census) >= lowest_limit(census);
}

inline double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace poolwatch::control
