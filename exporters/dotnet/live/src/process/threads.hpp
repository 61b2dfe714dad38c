#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "process/scheduler_clock.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// What the kernel knows of a thread. It cannot tell one that is blocked from one that is idle.
struct KernelThread {
  int task = 0;  ///< Its id as we see it.
  bool has_worker_name = false;
  bool is_asleep = false;
  std::optional<Duration> cpu_time{};
  trace::Instant unmoved_since{};  ///< It has not run since then.
};

/// By the id that a thread has in events.
using KernelThreads = std::map<trace::ThreadId, KernelThread>;

/// Reads the threads of one process again and again. Their files are most of what a starved process costs us,
/// so a thread that has not run since the last reading takes only one.
class ThreadReader {
 public:
  explicit ThreadReader(int pid);

  const KernelThreads& read();

 private:
  const int pid_;
  const bool has_own_ids_;  ///< It is in another pid namespace.
  SchedulerClock clock_;
  std::map<int, trace::ThreadId> ids_;
  KernelThreads threads_;
};

/// The id, as we see it, of a thread of this name. The kernel keeps 15 characters of a name.
std::optional<int> find_thread(int pid, std::string_view name);

/// Whether the thread sleeps with no time limit. Nothing if we may not know.
std::optional<bool> sleeps_for_good(int pid, int task);

}  // namespace poolwatch::dotnet::live
