#pragma once

#include <chrono>
#include <cstdint>
#include <map>

#include "dotnet/process.hpp"

namespace poolwatch::dotnet {

using Clock = std::chrono::steady_clock;

/// What the kernel knows of a worker. It cannot tell one that is blocked from one that is idle.
struct WorkerThread {
  bool is_asleep = false;
  bool may_be_on_lock = false;  ///< False if it is known to sleep on something other than a futex.
  std::uint64_t cpu_ticks = 0;
  std::int64_t switches = 0;
  Clock::time_point unmoved_since{};  ///< It has not run since then.
};

/// By the id that a thread has in the pid namespace of its process, which is the one in events.
using WorkerThreads = std::map<std::uint64_t, WorkerThread>;

/// `earlier` says since when each has not run.
WorkerThreads read_workers(int pid, const WorkerThreads& earlier);

/// Cheaper than reading them.
int count_runnable_workers(int pid);

}  // namespace poolwatch::dotnet
