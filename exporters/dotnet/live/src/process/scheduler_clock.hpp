#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// Tells for how long a thread has slept, also if it fell asleep before we first looked.
///
/// The scheduler notes when each thread last ran, on a clock of the processor that ran it. Those clocks leave
/// out interrupts and the time that a hypervisor took, so they drift apart. To read one, the calling thread
/// runs on that processor for a moment, and looks at its own note.
class SchedulerClock {
 public:
  /// `sched` is the thread's file of that name. Zero where the time cannot be known.
  Duration since_last_run(std::string_view sched, int processor);

 private:
  struct Reading {
    trace::Instant taken{};
    std::optional<Duration> clock{};
  };

  std::map<int, Reading> by_processor_;
};

}  // namespace poolwatch::dotnet::live
