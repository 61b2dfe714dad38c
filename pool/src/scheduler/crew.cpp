#include "scheduler/crew.hpp"

#include <bit>
#include <string>
#include <utility>

namespace poolwatch::detail {
namespace {

using namespace std::chrono_literals;

/// After a failed start. It doubles, so that a lasting refusal costs one attempt and one log line a second.
constexpr Clock::duration shortest_start_backoff = 10ms;
constexpr Clock::duration longest_start_backoff = 1s;

}  // namespace

Crew::Crew(const Options& options, const control::Discipline& discipline, Work& work, os::Platform& platform,
           Doorbell& doorbell)
    : work_(work),
      platform_(platform),
      doorbell_(doorbell),
      idle_timeout_(options.idle_timeout),
      stack_size_(options.stack_size),
      discipline_(discipline),
      min_(options.min_threads),
      max_(options.max_threads) {}

void Crew::activate_one() {
  Worker* sleeper = nullptr;
  {
    const std::lock_guard lock(mutex_);
    // The caller's check may be out of date. After shutdown has found no work, a new thread would outlive the
    // pool.
    if (!needs_worker() || (is_closed() && !work_.has_work())) return;
    if (sleepers_.empty() && !may_start_worker_here()) return doorbell_.ring();
    active_.fetch_add(1);
    searching_.fetch_add(1);
    if (sleepers_.empty()) {
      start_worker();
    } else {
      sleeper = sleepers_.back();
      sleepers_.pop_back();
      sleeper->signal.store(activated);
    }
  }
  if (sleeper != nullptr) os::wake_all(sleeper->signal);
  doorbell_.ring();
}

// If not, the monitor starts it: after a failed start, once the backoff has passed. A worker inherits its
// starter's priority and cannot raise it without a privilege, so a thread with a priority of its own never
// starts one.
bool Crew::may_start_worker_here() const {
  return Clock::now() >= next_start_attempt_ && platform_.caller_has_pools_priority();
}

void Crew::start_worker() {
  try {
    if (threadless_.empty()) threadless_.push_back(&workers_.add(std::make_unique<Worker>(workers_.size())));
    Worker& worker = *threadless_.back();
    // So that parking and retiring never allocate.
    sleepers_.reserve(std::bit_ceil(workers_.size()));
    threadless_.reserve(std::bit_ceil(workers_.size()));
    const os::ThreadTraits traits{"pool-worker", stack_size_, threads() > 0};
    worker.thread = platform_.start_thread(traits, [this, &worker] { work_.serve(worker); });
    threadless_.pop_back();
    threads_.fetch_add(1);
    start_backoff_ = {};
  } catch (const std::exception& error) {
    searching_.fetch_sub(1);
    active_.fetch_sub(1);
    start_failures_.fetch_add(1);
    start_backoff_ = std::clamp(2 * start_backoff_, shortest_start_backoff, longest_start_backoff);
    next_start_attempt_ = Clock::now() + start_backoff_;
    note_failed_start(error);
  }
}

void Crew::note_failed_start(const std::exception& error) try {
  unreported_.push_back({.kind = Event::Kind::thread_start_failed,
                         .message = "cannot start worker " + std::to_string(threads() + 1) + " (" +
                                    error.what() + "); trying again in " +
                                    std::to_string(start_backoff_ / 1ms) + " ms"});
  has_unreported_.store(true);
} catch (const std::bad_alloc&) {
  // Only the log line is lost: the failure has been counted, and the submitter's work was accepted.
}

std::vector<Event> Crew::take_events() {
  if (!has_unreported_.exchange(false)) return {};
  const std::lock_guard lock(mutex_);
  return std::exchange(unreported_, {});
}

bool Crew::park(Worker& worker, bool is_searching) {
  {
    const std::lock_guard lock(mutex_);
    worker.signal.store(is_closed() ? closing : parked);
    sleepers_.push_back(&worker);
    active_.fetch_sub(1);
    if (is_searching) searching_.fetch_sub(1);
  }
  // Announce before the last look: a submitter that missed the announcement has published already.
  notify_if_work();
  return await_activation(worker);
}

bool Crew::await_activation(Worker& worker) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (;; lock.unlock()) {
    os::wait_while(worker.signal, parked, os::deadline_after(idle_timeout_));
    if (worker.signal.load() == activated) return true;
    lock.lock();
    if (worker.signal.load() == activated) return true;
    if (is_closed() || !discipline_.keeps_minimum || threads() > min_threads()) break;
  }
  std::erase(sleepers_, &worker);
  threadless_.push_back(&worker);
  os::Thread previous = std::exchange(last_retired_, std::move(worker.thread));
  if (threads_.fetch_sub(1) == 1) emptied_.notify_all();
  lock.unlock();
  doorbell_.ring();
  previous.join();
  return false;
}

void Crew::begin_declared_wait(Worker& worker) {
  if (worker.wait.exchange(Wait::declared) == Wait::none) blocked_.fetch_add(1);
  notify_if_work();
  doorbell_.ring();
}

void Crew::end_declared_wait(Worker& worker) {
  worker.wait.store(Wait::none);
  blocked_.fetch_sub(1);
  doorbell_.ring();
}

void Crew::begin_hidden_wait(Worker& worker) {
  Wait expected = Wait::none;
  if (worker.wait.compare_exchange_strong(expected, Wait::hidden)) blocked_.fetch_add(1);
}

void Crew::end_hidden_wait(Worker& worker) {
  Wait expected = Wait::hidden;
  if (worker.wait.compare_exchange_strong(expected, Wait::none)) blocked_.fetch_sub(1);
  doorbell_.ring();  // Its next item may block too, and nothing else would tell the monitor.
}

bool Crew::set_limits(std::optional<int> min, std::optional<int> max) {
  {
    const std::lock_guard lock(mutex_);
    const int new_min = min.value_or(min_threads());
    const int new_max = std::min(max.value_or(max_threads()), ThreadPool::thread_ceiling);
    if (new_min < 0 || new_max < 1 || new_min > new_max) return false;
    max_.store(new_max);
    min_.store(std::max(new_min, 1));
  }
  notify_if_work();
  doorbell_.ring();
  return true;
}

void Crew::close() {
  const std::lock_guard lock(mutex_);
  closed_.store(true);
  for (Worker* sleeper : sleepers_) {
    sleeper->signal.store(closing);
    os::wake_all(sleeper->signal);
  }
}

bool Crew::wait_until_empty(Clock::time_point deadline, const std::function<bool()>& is_done) {
  std::unique_lock lock(mutex_);
  while (threads() > 0 || !is_done()) {
    const auto now = Clock::now();
    if (now >= deadline) return false;
    // Polls as well: whoever ends the last hold cannot signal, since the pool may be gone a moment later.
    emptied_.wait_until(lock, std::min(deadline, now + 2ms));
  }
  return true;
}

}  // namespace poolwatch::detail
