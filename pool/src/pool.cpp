#include "pool.hpp"

#include <algorithm>
#include <stdexcept>

#include "scheduler/thread_context.hpp"

namespace poolwatch::detail {
namespace {

/// Longer timeouts are cut to this, which still fits in a count of nanoseconds.
constexpr std::chrono::milliseconds longest_idle_timeout = std::chrono::years(100);

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(std::string("poolwatch: ") + message);
}

Options with_defaults(Options options, int processors) {
  require(options.min_threads >= 0 && options.min_threads <= ThreadPool::thread_ceiling,
          "min_threads must be from 0 to 32767");
  require(options.max_threads >= 0, "max_threads is negative");
  require(options.max_threads == 0 || options.min_threads <= options.max_threads,
          "min_threads is above max_threads");
  require(options.processor_count >= 0, "processor_count is negative");
  require(options.idle_timeout.count() > 0, "idle_timeout must be positive");
  require(options.max_dedicated_threads >= 0, "max_dedicated_threads is negative");
  require(options.stack_size == 0 || options.stack_size >= ThreadPool::smallest_stack,
          "stack_size must be 0 or at least 128 KiB");

  const int min = options.min_threads > 0 ? options.min_threads : processors;
  if (options.max_threads == 0) {
    options.max_threads = std::max(control::discipline_of(options.policy).default_max_threads, min);
  }
  options.max_threads = std::min(options.max_threads, ThreadPool::thread_ceiling);
  options.min_threads = std::min(min, options.max_threads);
  options.idle_timeout = std::min(options.idle_timeout, longest_idle_timeout);
  return options;
}

}  // namespace

Options resolved(Options options) {
  if (options.processor_count == 0) options.processor_count = os::processor_count().count;
  const int processors = options.processor_count;
  return with_defaults(std::move(options), processors);
}

Pool::Pool(Options options, TestOverrides overrides)
    : platform_(std::move(overrides.platform)),
      processors_(options, *platform_),
      options_(with_defaults(std::move(options), processors_.count())),
      scheduler(options_, *platform_),
      dedicated(scheduler, *platform_, options_),
      monitor_(options_.policy, scheduler, *platform_, processors_) {
  if (overrides.has_monitor) monitor_.start();
}

Pool::~Pool() { scheduler.events->disconnect(); }

Stats Pool::stats() const {
  const os::ProcessorCount processors = processors_.read();
  Stats stats{.name = options_.name,
              .policy = options_.policy,
              .processor_count = processors.count,
              .processor_count_source = processors.source,
              .dedicated_threads = dedicated.count(),
              .thread_start_failures = dedicated.start_failures()};
  monitor_.read(stats);
  return stats;
}

std::vector<BlockedWorker> Pool::blocked_workers() const {
  std::vector<BlockedWorker> blocked;
  const auto lanes = scheduler.lanes.all();
  for (const Worker* worker : scheduler.crew.workers()) {
    const Activity activity = worker->activity.load();
    if (!activity.is_in_item || worker->wait.load() == Wait::none || activity.lane >= lanes.size()) continue;
    blocked.push_back({worker->thread_id.load().tid, lanes[activity.lane]->id.name, activity.items_started});
  }
  return blocked;
}

bool Pool::shutdown(Clock::time_point deadline) {
  if (this_thread.owner == &scheduler) {
    throw std::logic_error("poolwatch: shutdown on one of the pool's own threads would wait for itself");
  }
  // 1. Refuse work from other threads, and let workers retire when they run out of work. The monitor goes on:
  // work that is
  //    draining may still block.
  scheduler.crew.close();
  // 2. Ask the dedicated threads to stop. Each foreground one keeps a Hold until it ends.
  dedicated.request_stop();
  // 3. Wait until there is no worker, Hold or queued item. They are checked in that order, since a worker can
  // make the other two, and a Hold can queue an item.
  return scheduler.crew.wait_until_empty(
      deadline, [this] { return scheduler.holds.load() == 0 && scheduler.lanes.empty(); });
}

}  // namespace poolwatch::detail
