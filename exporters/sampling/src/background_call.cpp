#include "sampling/background_call.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace poolwatch::sampling {
namespace {

constexpr std::chrono::seconds longest_wait_at_end{2};
constexpr std::chrono::seconds delay_after_exception{1};

}  // namespace

struct BackgroundCall::Shared {
  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable has_run;
  Ticket asked = 0;
  Ticket answered = 0;
  std::optional<Clock::time_point> busy_since;
  bool is_ending = false;
};

BackgroundCall::BackgroundCall(const char* thread_name, Job job)
    : shared_(std::make_shared<Shared>()), thread_([thread_name, shared = shared_, job = std::move(job)] {
        pthread_setname_np(pthread_self(), thread_name);
        run(*shared, job);
      }) {}

BackgroundCall::~BackgroundCall() {
  std::unique_lock lock(shared_->mutex);
  shared_->is_ending = true;
  shared_->has_work.notify_one();
  const bool is_idle =
      shared_->has_run.wait_for(lock, longest_wait_at_end, [&] { return !shared_->busy_since; });
  lock.unlock();
  if (is_idle) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

BackgroundCall::Ticket BackgroundCall::ask() {
  const std::lock_guard lock(shared_->mutex);
  shared_->has_work.notify_one();
  return ++shared_->asked;
}

bool BackgroundCall::wait(Ticket ticket, Clock::time_point asked, Duration patience) const {
  std::unique_lock lock(shared_->mutex);
  const Clock::time_point deadline = std::min(asked, shared_->busy_since.value_or(asked)) + patience;
  return shared_->has_run.wait_until(lock, deadline, [&] { return shared_->answered >= ticket; });
}

Duration BackgroundCall::busy_for() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->busy_since ? Clock::now() - *shared_->busy_since : Duration();
}

void BackgroundCall::run(Shared& shared, const Job& job) {
  std::optional<Duration> delay;
  std::unique_lock lock(shared.mutex);
  while (true) {
    const auto is_wanted = [&] { return shared.is_ending || shared.asked != shared.answered; };
    if (delay) {
      shared.has_work.wait_for(lock, *delay, is_wanted);
    } else {
      shared.has_work.wait(lock, is_wanted);
    }
    if (shared.is_ending) return;
    const Ticket ticket = shared.asked;
    const bool was_asked = ticket != shared.answered;
    shared.busy_since = Clock::now();
    lock.unlock();
    try {
      delay = job(was_asked);
    } catch (...) {  // Such as std::bad_alloc. Watching must not end the process.
      delay = delay_after_exception;
    }
    lock.lock();
    shared.busy_since.reset();
    shared.answered = ticket;
    shared.has_run.notify_all();
  }
}

}  // namespace poolwatch::sampling
