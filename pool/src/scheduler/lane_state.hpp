#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <source_location>
#include <string>

#include "scheduler/basics.hpp"
#include "scheduler/item_queue.hpp"
#include "scheduler/live_histogram.hpp"
#include "scheduler/slots.hpp"

namespace poolwatch::detail {

class Scheduler;

/// How many items have joined a queue, and how many have left it.
struct QueueTotals {
  std::uint64_t left = 0;
  std::uint64_t joined = 0;

  std::int64_t length() const { return static_cast<std::int64_t>(joined - left); }
};

/// One lane's share of one kind of item. Where lanes are served fairly they wait in `queue`. Otherwise they
/// wait in the pool's shared queue and are only counted here, and `queue` holds what a limit has set aside.
class LaneQueue {
 public:
  explicit LaneQueue(bool uses_shared_queue) : uses_shared_queue_(uses_shared_queue) {}

  void note_joined_shared() { joined_shared_.fetch_add(1); }
  void note_left_shared() { left_shared_.fetch_add(1); }

  QueueTotals totals() const {
    return {.left = queue.popped() + left_shared_.load(),
            .joined = uses_shared_queue_ ? joined_shared_.load() : queue.pushed()};
  }

  ItemQueue queue;

 private:
  const bool uses_shared_queue_;
  std::atomic<std::uint64_t> joined_shared_ = 0;
  std::atomic<std::uint64_t> left_shared_ = 0;
};

/// What a Lane is a handle to.
class LaneState {
 public:
  struct Identity {
    std::uint16_t index;
    std::string name;
    std::source_location origin;
  };

  LaneState(Scheduler& scheduler, Identity identity, int max_concurrency, bool uses_shared_queue)
      : scheduler(scheduler),
        id(std::move(identity)),
        rank(id.index),
        slots(max_concurrency),
        new_work(uses_shared_queue),
        continuations(uses_shared_queue) {}

  std::int64_t waiting_work() const {
    return std::max<std::int64_t>(new_work.totals().length() - revoked.load(), 0);
  }

  Scheduler& scheduler;
  const Identity id;
  std::atomic<int> rank;                  ///< Its place in the order of service; lower is sooner.
  std::atomic<bool> wants_timing = true;  ///< The monitor asks for one timed item a tick.

  Slots slots;
  LaneQueue new_work;
  LaneQueue continuations;

  alignas(cache_line) std::atomic<std::int64_t> revoked =
      0;  ///< Jobs that were revoked but are still in a queue.
  LiveHistogram queue_wait;
  LiveHistogram run_time;
};

}  // namespace poolwatch::detail
