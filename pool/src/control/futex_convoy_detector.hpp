#pragma once

#include <span>
#include <vector>

#include "control/census.hpp"
#include "control/convoy_evidence.hpp"

namespace poolwatch::control {

/// Finds convoys by their address: many workers that stay asleep on one futex while their lanes finish other
/// items. Their waits would not show it, since a mutex lets one thread finish quickly again and again.
class FutexConvoyDetector {
 public:
  /// A lane that has a limit is left out. At a `known` address one waiter is enough.
  std::vector<ConvoyEvidence> step(Duration elapsed, const Census& census, std::span<const LaneLimit> limits,
                                   std::span<const std::uintptr_t> known);

 private:
  Duration since_look_{};
  std::vector<bool> has_ended_waits_;  ///< By lane, since the last look.
  std::vector<FutexWaiter> long_waiters_;
};

}  // namespace poolwatch::control
