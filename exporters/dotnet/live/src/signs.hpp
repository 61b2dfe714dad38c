#pragma once

#include <optional>

#include "counters.hpp"
#include "model/observation.hpp"
#include "process/workers.hpp"
#include "stacks/capturer.hpp"

namespace poolwatch::dotnet {

/// .NET does not say how many workers are blocked, and to the kernel a blocked one looks like an idle one.
/// This says what can be concluded from the counters and the last capture, and when another capture is called
/// for.
class Signs {
 public:
  void add_tick(Clock::time_point now, const Counters& counters);
  void add_capture(const Capture& capture);
  /// An idle worker ends after 20 s, so one that has not run for longer is blocked.
  void add_threads(Clock::time_point now, const WorkerThreads& workers);

  /// Whether more is queued than a moment's work. Only then is each worker that may work doing so.
  bool has_backlog() const { return backlog_since_.has_value(); }
  /// During a backlog, how many workers are in an item.
  std::optional<int> busy_workers() const;
  /// With no backlog, what a capture has just found.
  std::optional<WorkerStates> captured_states(Clock::time_point now) const;

  bool suspects_blocking(Clock::time_point now, int processors) const;

 private:
  struct Captured {
    Clock::time_point time{};
    WorkerStates busy{};
    int idle = 0;
  };

  Counters latest_;
  Clock::time_point latest_time_{};
  std::optional<Clock::time_point> backlog_since_;
  std::optional<Clock::time_point> last_rise_;  ///< That the runtime put down to blocking.
  bool has_unmoved_worker_ = false;
  std::optional<Captured> captured_;
};

}  // namespace poolwatch::dotnet
