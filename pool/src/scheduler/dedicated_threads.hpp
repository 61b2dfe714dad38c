#pragma once

#include <atomic>
#include <memory>
#include <stop_token>

#include "os/platform.hpp"
#include "poolwatch/detail/item.hpp"
#include "poolwatch/options.hpp"
#include "scheduler/scheduler.hpp"

namespace poolwatch::detail {

/// Threads that each run one long item, outside the pool's limits and counts.
class DedicatedThreads {
 public:
  DedicatedThreads(Scheduler& scheduler, os::Platform& platform, const Options& options)
      : scheduler_(scheduler),
        platform_(platform),
        cap_(options.max_dedicated_threads),
        stack_size_(options.stack_size) {}

  /// Counts one thread against the cap until the result is destroyed. The task's callable keeps it, so that
  /// it is free again before anyone learns that the task has ended.
  std::shared_ptr<void> take_place();
  /// Discards the item and throws if it cannot have a thread.
  void start(Item* item, ThreadKind kind);

  int count() const { return count_->load(); }
  std::uint64_t start_failures() const { return start_failures_.load(); }
  std::stop_token stop_token() const { return stop_.get_token(); }
  void request_stop() { stop_.request_stop(); }

 private:
  Scheduler& scheduler_;
  os::Platform& platform_;
  const int cap_;
  const std::size_t stack_size_;
  /// Shared, since a background thread may outlive the pool.
  const std::shared_ptr<std::atomic<int>> count_ = std::make_shared<std::atomic<int>>(0);
  std::atomic<std::uint64_t> start_failures_ = 0;
  std::stop_source stop_;
};

}  // namespace poolwatch::detail
