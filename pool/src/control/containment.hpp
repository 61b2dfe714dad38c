#pragma once

#include <span>
#include <vector>

#include "control/census.hpp"
#include "control/convoy.hpp"
#include "control/futex_crowds.hpp"
#include "control/wait_trends.hpp"

namespace poolwatch::control {

/// Keeps a convoy's excess in its lanes, where it holds no thread. A lane is presumed to scale, and has a
/// limit only from the evidence of a convoy until the end of its backlog.
class Containment {
 public:
  /// By lane; good until the next step.
  std::span<const LaneLimit> step(Duration elapsed, const Census& census);

 private:
  void act_on(std::vector<Evidence> found, const Census& census);
  void merge_convoys();
  void adopt_quiet_lanes();
  void run_trials();
  void publish_limits();

  Duration now_{};
  WaitTrends trends_;
  FutexCrowds crowds_;
  std::vector<Convoy> convoys_;
  std::vector<LaneLimit> limits_;
  std::vector<std::uintptr_t> addresses_;  ///< Of the convoys.
};

}  // namespace poolwatch::control
