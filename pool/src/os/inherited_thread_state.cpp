#include "os/inherited_thread_state.hpp"

#include <pthread.h>
#include <sys/resource.h>

namespace poolwatch::os {

std::optional<Priority> Priority::of(pid_t thread) {
  const int niceness = getpriority(PRIO_PROCESS, static_cast<id_t>(thread));
  const int policy = sched_getscheduler(thread);
  sched_param parameters{};
  // The last call fails for whatever reason the others may have.
  if (sched_getparam(thread, &parameters) != 0) return std::nullopt;
  return Priority{niceness, policy, parameters.sched_priority};
}

InheritedThreadState::InheritedThreadState() {
  sched_getaffinity(0, sizeof affinity_, affinity_.data());
  pthread_sigmask(SIG_SETMASK, nullptr, &signal_mask_);
  std::fegetenv(&floating_point_);
}

InheritedThreadState InheritedThreadState::updated_from(pid_t thread) const {
  InheritedThreadState copy = *this;
  sched_getaffinity(thread, sizeof affinity_, copy.affinity_.data());
  if (const auto priority = Priority::of(thread)) copy.priority_ = priority;
  return copy;
}

void InheritedThreadState::apply() const {
  sched_setaffinity(0, sizeof affinity_, affinity_.data());
  if (priority_) setpriority(PRIO_PROCESS, 0, priority_->niceness);
  pthread_sigmask(SIG_SETMASK, &signal_mask_, nullptr);
  std::fesetenv(&floating_point_);
}

}  // namespace poolwatch::os
