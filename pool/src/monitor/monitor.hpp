#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "control/census.hpp"
#include "control/controller.hpp"
#include "monitor/processors.hpp"
#include "monitor/queue_age.hpp"
#include "monitor/worker_watch.hpp"
#include "poolwatch/stats.hpp"
#include "scheduler/scheduler.hpp"

namespace poolwatch::detail {

/// The thread that takes a census of the scheduler, asks the policy, and applies its decisions. It sleeps
/// while the pool is idle.
class Monitor {
 public:
  Monitor(Policy policy, Scheduler& scheduler, os::Platform& platform, Processors& processors);
  ~Monitor();

  void start();

  /// Fills in everything that the scheduler and the monitor know. For any thread.
  void read(Stats& stats) const;

 private:
  struct LaneAges {
    QueueAge new_work;
    QueueAge continuations;
  };

  void run();
  control::Census tick(Clock::time_point now, control::Duration elapsed);
  control::Census take_census(Clock::time_point now, control::Duration elapsed);
  void apply(const control::Decision& decision, control::Duration now);
  void note_goal(int goal, Reason reason);
  void note_lane_limits(std::span<const control::LaneLimit> limits);

  Scheduler& scheduler_;
  os::Platform& platform_;
  Processors& processors_;
  const Clock::time_point created_at_ = Clock::now();

  // For the monitor's thread.
  control::Controller controller_;
  Clock::time_point processors_read_at_ = created_at_;
  int noted_goal_;
  control::Duration goal_noted_at_{};
  std::vector<Event> unreported_;  ///< Reported after the tick, with no lock held.

  mutable std::mutex mutex_;
  WorkerWatch watch_;
  std::vector<control::LaneCensus> lanes_;
  std::vector<LaneAges> ages_;
  std::map<Reason, std::uint64_t> adjustments_;

  os::Futex stopping_ = 0;
  os::Thread thread_;
};

}  // namespace poolwatch::detail
