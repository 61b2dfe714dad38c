#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <source_location>

#include "os/futex.hpp"
#include "os/platform.hpp"
#include "poolwatch/thread_pool.hpp"
#include "scheduler/basics.hpp"
#include "scheduler/work_deque.hpp"

namespace poolwatch::detail {

/// What a worker is doing, in one word, so that the monitor reads it whole.
struct Activity {
  std::uint64_t is_in_item : 1 = 0;
  std::uint64_t lane : 15 = 0;  ///< Of the current item, or else of the last.
  std::uint64_t items_started : 48 = 0;

  friend bool operator==(const Activity&, const Activity&) = default;
};

/// Why a worker counts as blocked.
enum class Wait : std::uint8_t {
  none,
  declared,  ///< It said so.
  hidden,    ///< The monitor found it asleep.
};

/// One worker's share of one lane's totals.
struct LaneCounters {
  OwnedCounter started;  ///< New work only.
  OwnedCounter completed;
  OwnedCounter children_pushed;
  OwnedCounter children_taken;  ///< From any deque.
};

/// The state of one worker thread. It outlives the thread and passes to a later one, so its counters do too.
struct Worker {
  explicit Worker(int index) : index(index) {}

  void begin_item(const Item& item) {
    // Relaxed: a hint for diagnosis, which may lag.
    origin.store(item.origin, std::memory_order_relaxed);
    publish({.is_in_item = 1, .lane = item.lane, .items_started = activity.load().items_started + 1U});
  }

  /// Marks the worker as in an item of the lane just before it takes one, so that the reserve counts it.
  void occupy(std::uint16_t lane) {
    publish({.is_in_item = 1, .lane = lane, .items_started = activity.load().items_started});
  }

  void end_item() {
    const Activity last = activity.load();
    publish({.is_in_item = 0, .lane = last.lane, .items_started = last.items_started});
  }

  const int index;
  WorkDeque deque;

  // For other threads to read.
  alignas(cache_line) std::atomic<Activity> activity{};
  std::atomic<Wait> wait = Wait::none;
  std::atomic<std::source_location> origin{};
  std::atomic<os::ThreadId> thread_id{};

  // For the worker's thread alone.
  bool deque_is_listed = false;  ///< Counted among the deques that thieves look at.
  int holes = 0;                 ///< At most this many tasks in the deque have been run inline already.
  int blocking_scopes = 0;
  std::uint32_t turn = 0;  ///< The epoch in which it last chose between its deque and the lanes.

  // The crew's, written under its lock.
  os::Futex signal = 0;
  os::Thread thread;

  alignas(cache_line) std::array<LaneCounters, ThreadPool::max_lanes> lanes{};

 private:
  // Release publishes `thread_id`. Nothing waits on this word, and a full fence would tax every item.
  void publish(Activity now) { activity.store(now, std::memory_order_release); }
};

}  // namespace poolwatch::detail
