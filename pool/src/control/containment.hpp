#pragma once

#include <span>
#include <vector>

#include "control/census.hpp"
#include "control/convoy.hpp"
#include "control/futex_convoy_detector.hpp"
#include "control/wait_trend_detector.hpp"

namespace poolwatch::control {

/// Limits the lanes of a convoy, so that the excess work waits in their queues and holds no thread. A lane is
/// presumed to scale, and has a limit only from the evidence of a convoy until the end of its backlog.
class Containment {
 public:
  /// By lane; good until the next step.
  std::span<const LaneLimit> step(Duration elapsed, const Census& census);

 private:
  void act_on(std::vector<ConvoyEvidence> found, const Census& census);
  void merge_convoys();
  void adopt_quiet_lanes();
  void run_trials();
  void publish_limits();

  Duration now_{};
  WaitTrendDetector trend_detector_;
  FutexConvoyDetector futex_detector_;
  std::vector<Convoy> convoys_;
  std::vector<LaneLimit> limits_;
  std::vector<std::uintptr_t> addresses_;  ///< Of the convoys.
};

}  // namespace poolwatch::control
