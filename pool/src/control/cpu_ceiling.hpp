#pragma once

#include <span>
#include <vector>

#include "control/census.hpp"

namespace poolwatch::control {

/// How many workers it takes to keep the processors full. Beyond that, another thread adds nothing.
///
/// A worker that is asleep now may compute next, so counting the runnable ones comes too late. Instead each
/// worker counts as the share of its time that its lane's workers have lately spent computing: one that
/// sleeps 50 ms and computes 10 is a sixth of a processor.
class CpuCeiling {
 public:
  /// `unbounded` while the processors could take all the work that is running or waiting.
  int step(Duration elapsed, const Census& census, std::span<const LaneLimit> limits);

 private:
  struct Lane {
    Duration cpu_time{};  ///< Totals, as of the last step.
    Duration blocked_time{};
    double recent_cpu = 0;  ///< Seconds, fading.
    double recent_blocked = 0;
    double usual_wait = 0;
    Duration unblocked_for{};

    void note(Duration elapsed, const LaneCensus& seen);
  };
  /// What a lane could start, as workers and as processors.
  struct Demand {
    double workers;
    double processors;
  };

  std::vector<Lane> lanes_;
  std::vector<Demand> demands_;
};

}  // namespace poolwatch::control
