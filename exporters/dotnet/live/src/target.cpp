#include "target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "proc/proc.hpp"

namespace poolwatch::dotnet {
namespace {

std::atomic<std::uint64_t> feeds_opened{0};

}  // namespace

Observation Target::observe(Depth depth) {
  const auto [counters, process] = read_tick();
  if (counters.ticks != seen_ticks_) note_signs(counters);

  Observation seen{.incarnation = incarnation_,
                   .read_at = counters.time,
                   .policy = "dotnet",
                   .growth = Growth::slowly,
                   .processors = settings_.processors,
                   .min_threads = counters.min_threads ? counters.min_threads : settings_.min_threads,
                   .max_threads = counters.max_threads ? counters.max_threads : settings_.max_threads,
                   .goal = counters.goal,
                   .threads = counters.threads,
                   .queued = counters.queued,
                   .completed = counters.completed,
                   .adjustments = counters.adjustments,
                   .process = process};
  if (seen.process) {
    if (depth == Depth::scrape) add_descriptors(*seen.process);
    seen.process->assemblies = counters.assemblies;
    seen.process->timers = counters.timers;
    seen.process->lock_contentions = counters.lock_contentions;
  }

  const std::scoped_lock lock(mutex_);
  seen.own_stacks = {.wants_new = signs_.suspects_blocking(Clock::now(), settings_.processors.value_or(1))};
  if (!signs_.has_backlog()) {
    seen.workers = signs_.captured_states(Clock::now());
  } else if (const auto busy = signs_.busy_workers()) {
    const int running = std::min(runnable_, *busy);
    seen.workers = {running, *busy - running};
  }
  return seen;
}

Tick Target::read_tick() try {
  if (!process_.is_alive()) throw AttachError(process_.title() + " has ended");
  if (!feed_ || feed_->is_over()) open_feed();
  return feed_->read();
} catch (const FormatError& error) {
  throw AttachError(fmt::format("{} sent a stream that cannot be read: {}", process_.title(), error.what()));
}

void Target::open_feed() {
  // Scrapes must not make us knock more often, and each attempt leaves a connection with a hung runtime.
  constexpr std::chrono::seconds between_attempts{2};
  if (feed_) feed_->check_format();
  if (Clock::now() < next_attempt_) throw AttachError(failure_);
  try {
    feed_.emplace(process_, interval_);
    failure_ = process_.title() + " has ended our session";
    next_attempt_ = Clock::now() + between_attempts;
  } catch (const AttachError& error) {
    failure_ = error.what();
    next_attempt_ = Clock::now() + between_attempts;
    throw;
  }
  incarnation_ = ++feeds_opened;
  seen_ticks_ = 0;
  settings_ = read_pool_settings(process_);
  const std::scoped_lock lock(mutex_);
  signs_ = {};
}

void Target::note_signs(const Counters& counters) {
  constexpr std::chrono::seconds between_thread_checks{5};
  const Clock::time_point now = Clock::now();
  seen_ticks_ = counters.ticks;

  const std::scoped_lock lock(mutex_);
  signs_.add_tick(now, counters);
  if (signs_.has_backlog()) runnable_ = count_runnable_workers(process_.pid);
  if (now < next_thread_check_) return;
  next_thread_check_ = now + between_thread_checks;
  workers_ = read_workers(process_.pid, workers_);
  signs_.add_threads(now, workers_);
}

std::optional<Stacks> Target::capture_stacks() {
  std::unique_lock lock(mutex_);
  const WorkerThreads known = workers_;
  lock.unlock();

  if (auto capture = capturer_.capture(known)) {
    last_capture_ = std::move(capture);
    lock.lock();
    signs_.add_capture(*last_capture_);
  }
  return last_capture_ ? std::optional(last_capture_->stacks) : std::nullopt;
}

}  // namespace poolwatch::dotnet
