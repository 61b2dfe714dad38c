#pragma once

#include <sched.h>
#include <sys/types.h>

#include <array>
#include <cfenv>
#include <csignal>

namespace poolwatch::os {

/// One set holds 1024 CPUs; the kernel can be built for 8192.
using Affinity = std::array<cpu_set_t, 8>;

/// What a thread inherits from the one that starts it. Any submitter may happen to start a worker, and the
/// worker must not take on that submitter's state.
class InheritedThreadState {
 public:
  /// The calling thread's.
  InheritedThreadState();

  /// The same, with the affinity that `thread` has now.
  InheritedThreadState with_affinity_of(pid_t thread) const;
  /// Gives this state to the calling thread.
  void apply() const;

 private:
  Affinity affinity_{};
  sigset_t signal_mask_{};
  std::fenv_t floating_point_{};
};

}  // namespace poolwatch::os
