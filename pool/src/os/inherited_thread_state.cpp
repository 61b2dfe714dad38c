#include "os/inherited_thread_state.hpp"

#include <pthread.h>

namespace poolwatch::os {

InheritedThreadState::InheritedThreadState() {
  sched_getaffinity(0, sizeof affinity_, affinity_.data());
  pthread_sigmask(SIG_SETMASK, nullptr, &signal_mask_);
  std::fegetenv(&floating_point_);
}

InheritedThreadState InheritedThreadState::with_affinity_of(pid_t thread) const {
  InheritedThreadState copy = *this;
  sched_getaffinity(thread, sizeof affinity_, copy.affinity_.data());
  return copy;
}

void InheritedThreadState::apply() const {
  sched_setaffinity(0, sizeof affinity_, affinity_.data());
  pthread_sigmask(SIG_SETMASK, &signal_mask_, nullptr);
  std::fesetenv(&floating_point_);
}

}  // namespace poolwatch::os
