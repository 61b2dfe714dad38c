#pragma once

#include <sched.h>
#include <sys/types.h>

#include <array>
#include <cfenv>
#include <csignal>
#include <optional>

namespace poolwatch::os {

/// One set holds 1024 CPUs; the kernel can be built for 8192.
using Affinity = std::array<cpu_set_t, 8>;

/// How the kernel schedules a thread. Linux keeps all of this for each thread, not for the process.
struct Priority {
  int niceness = 0;
  int policy = SCHED_OTHER;
  int real_time_priority = 0;

  /// 0 is the calling thread. Nothing if the thread has ended.
  static std::optional<Priority> of(pid_t thread);

  friend bool operator==(const Priority&, const Priority&) = default;
};

/// What a thread inherits from the one that starts it. Any submitter may happen to start a worker, and the
/// worker must not take on that submitter's state.
class InheritedThreadState {
 public:
  /// Reads the calling thread's state.
  InheritedThreadState();

  /// A copy with the affinity and priority that `thread` has now, which may have been changed from outside.
  InheritedThreadState updated_from(pid_t thread) const;
  /// Gives this state to the calling thread. Of the priority it sets only the niceness, and lowering that
  /// takes a privilege that the process may lack.
  void apply() const;

  const std::optional<Priority>& priority() const { return priority_; }

 private:
  Affinity affinity_{};
  std::optional<Priority> priority_ = Priority::of(0);
  sigset_t signal_mask_{};
  std::fenv_t floating_point_{};
};

}  // namespace poolwatch::os
