#include "poolwatch/task.hpp"

#include "os/futex.hpp"
#include "os/processor_hints.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/thread_context.hpp"

namespace poolwatch {

using detail::this_thread;

namespace {

/// A thread that forked is no worker in the child.
detail::Worker* current_worker() {
  detail::Worker* worker = this_thread.worker;
  return worker != nullptr && !this_thread.owner->fork_detector.is_forked_child() ? worker : nullptr;
}

}  // namespace

BlockingScope::BlockingScope() {
  detail::Worker* worker = current_worker();
  if (worker != nullptr && worker->blocking_scopes++ == 0) {
    this_thread.owner->crew.begin_declared_wait(*worker);
  }
}

BlockingScope::~BlockingScope() {
  detail::Worker* worker = current_worker();
  if (worker != nullptr && --worker->blocking_scopes == 0) this_thread.owner->crew.end_declared_wait(*worker);
}

namespace detail {

struct TaskCore::Failure {
  std::exception_ptr error;
  std::shared_ptr<EventSink> events;  ///< Of the pool on whose thread it failed, if any.
};

TaskCore::~TaskCore() {
  if (failure_ == nullptr) return;
  const std::unique_ptr<Failure> failure(failure_);
  if ((signals_.load() & observed) != 0) return;
  (failure->events ? failure->events : std::make_shared<EventSink>())
      ->report_unobserved(failure->error, origin);
}

void TaskCore::wait() {
  if (is_done()) return;
  Worker* worker = current_worker();
  if (worker != nullptr && this_thread.owner->deques.take_back(*worker, *this)) {
    run();
    worker->lanes[lane].completed.add_one();
  } else {
    sleep_until_done(std::chrono::nanoseconds::max());
  }
}

bool TaskCore::wait_for(std::chrono::nanoseconds timeout) {
  return is_done() || (timeout > timeout.zero() && sleep_until_done(timeout));
}

bool TaskCore::sleep_until_done(std::chrono::nanoseconds timeout) {
  // A short task that a thief is running ends sooner than a stand-in could wake.
  for (int spin = 0; spin < 128; ++spin) {
    if (is_done()) return true;
    os::relax();
  }
  if (is_new_work || may_run_inline) os::ForkDetector::throw_if_all_pools_predate_fork();
  const BlockingScope declared;
  const os::Deadline deadline = os::deadline_after(timeout);
  for (auto seen = signals_.fetch_or(has_sleepers) | has_sleepers; (seen & done) == 0;
       seen = signals_.load()) {
    if (!os::wait_while(signals_, seen, deadline)) return false;
  }
  return true;
}

void TaskCore::listen(TaskListener& listener) {
  listener.next = listeners_.load();
  while (!listeners_.compare_exchange_weak(listener.next, &listener)) {
  }
  if ((signals_.fetch_or(has_listeners) & done) != 0) tell_listeners();
}

void TaskCore::tell_listeners() noexcept {
  for (TaskListener* listener = listeners_.exchange(nullptr); listener != nullptr;) {
    std::exchange(listener, listener->next)->on_task_done();
  }
}

std::exception_ptr TaskCore::observe_error() noexcept {
  if (failure_ == nullptr) return nullptr;
  signals_.fetch_or(observed);
  return failure_->error;
}

void TaskCore::succeed() noexcept {
  const std::uint32_t before = signals_.fetch_add(done);
  if ((before & has_sleepers) != 0) os::wake_all(signals_);
  if ((before & has_listeners) != 0) tell_listeners();
}

void TaskCore::fail(std::exception_ptr error) noexcept {
  EventSink* events = this_thread.events;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a task that cannot even fail ends the process.
  failure_ = new Failure{std::move(error), events == nullptr ? nullptr : events->shared_from_this()};
  succeed();
}

}  // namespace detail
}  // namespace poolwatch
