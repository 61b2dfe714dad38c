#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "control/census.hpp"
#include "os/platform.hpp"
#include "scheduler/scheduler.hpp"

namespace poolwatch::detail {

/// Finds out which workers are blocked, and which lanes their time goes to. For one thread at a time.
///
/// The cheapest sufficient evidence decides: a worker's activity word (a load), then its CPU clock (a fast
/// system call), and only then the kernel's thread state (a file in /proc). What a worker waits for is
/// another file, read once for each wait that outlasts a look. A stopped CPU clock alone proves
/// nothing, since throttling stops it too.
class WorkerWatch {
 public:
  /// What the last look showed of one worker.
  struct WorkerSample {
    Activity activity{};
    bool is_asleep = false;
    control::Duration slept{};             ///< In this item.
    control::Duration asleep_for{};        ///< Without being seen awake.
    std::optional<os::WaitCause> cause{};  ///< None until it is examined, and once it has run again.
    pid_t tid = 0;
    control::Duration cpu_time{};
    control::Duration still_for{};  ///< In one item with no CPU time, while /proc gives no answer.
    std::int64_t oldest_child = 0;
    std::optional<Clock::time_point> oldest_child_since{};
  };

  WorkerWatch(Scheduler& scheduler, os::Platform& platform) : scheduler_(scheduler), platform_(platform) {}

  /// Fills in what the census and the lanes say of workers. `lanes` covers every lane that has run.
  void look(Clock::time_point now, control::Duration elapsed, control::Census& census,
            std::span<control::LaneCensus> lanes);

  /// By worker index. Workers that started since the last look are missing.
  std::span<const WorkerSample> samples() const { return samples_; }
  std::uint64_t state_failures() const { return state_failures_; }

 private:
  /// One worker on one look.
  struct WorkerView {
    Worker& worker;
    WorkerSample& last;
    control::LaneCensus& lane;
  };

  bool is_asleep(WorkerView view, bool has_moved, control::Duration elapsed);
  bool has_fallen_asleep(WorkerView view, bool has_moved, control::Duration elapsed);
  void recheck_sleepers(control::Duration elapsed, std::span<control::LaneCensus> lanes);
  void follow_wait(WorkerView view, bool was_asleep, control::Duration elapsed);
  void examine(WorkerView view);
  os::ThreadState ask_kernel(WorkerView view);
  static control::Duration charge_cpu_time(WorkerView view);
  void watch_deque(WorkerView view, Clock::time_point now) const;

  Scheduler& scheduler_;
  os::Platform& platform_;
  std::vector<WorkerSample> samples_;
  std::vector<int> asleep_in_a_row_;  ///< By lane, on this look.
  std::vector<control::FutexWaiter> futex_waiters_;
  control::Duration examining_budget_{};
  std::size_t next_recheck_ = 0;
  std::uint64_t state_failures_ = 0;
};

}  // namespace poolwatch::detail
