#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "os/inherited_thread_state.hpp"
#include "os/processor_count.hpp"
#include "os/thread.hpp"
#include "os/wait_cause.hpp"

namespace poolwatch::os {

/// Safe to ask about after the thread has ended: the answer is then "unknown".
struct alignas(8) ThreadId {
  pid_t tid = 0;
  clockid_t cpu_clock = 0;

  static ThreadId current();
};

enum class ThreadState { runnable, asleep, unknown };

/// What the pool asks of the kernel about threads; tests override it. Nothing here signals a thread.
class Platform {
 public:
  virtual ~Platform() = default;

  /// The thread has the InheritedThreadState of the one that made this object. Throws std::system_error.
  virtual Thread start_thread(const ThreadTraits& traits, std::function<void()> body);
  /// Throttled, crowded-out and stopped threads are runnable: more threads would not help them.
  virtual ThreadState thread_state(ThreadId thread);
  /// Of a thread that is asleep; none if it is running after all.
  virtual std::optional<WaitCause> wait_cause(ThreadId thread);
  virtual ProcessorCount processor_count() { return os::processor_count(reference_thread_.load()); }

  /// If not, a thread that the caller starts may be unable to take on the pool's priority.
  bool caller_has_pools_priority() const;

  /// From now on the pool's affinity and priority are the calling thread's, so that they follow `taskset -a`
  /// and `renice -g`.
  void use_this_thread_as_reference() { reference_thread_.store(ThreadId::current().tid); }

 private:
  InheritedThreadState state_for_new_threads() const;

  const InheritedThreadState inherited_;
  std::atomic<pid_t> reference_thread_ = 0;
};

std::optional<std::chrono::nanoseconds> thread_cpu_time(ThreadId thread);
std::chrono::nanoseconds process_cpu_time();
/// The kernel function that the thread sleeps in; empty if unknown.
std::string wait_channel(ThreadId thread);

}  // namespace poolwatch::os
