#pragma once

#include <algorithm>
#include <atomic>

#include "scheduler/crew.hpp"
#include "scheduler/worker.hpp"

namespace poolwatch::detail {

/// All the workers' deques. A *hole* is a task that is still in a deque but has already been run inline.
/// Methods that take a worker are for that worker's thread.
class Deques {
 public:
  explicit Deques(Crew& crew) : crew_(crew) {}

  void push(Worker& worker, Item* child) {
    if (!worker.deque_is_listed) {
      worker.deque_is_listed = true;
      listed_.fetch_add(1);
    }
    const std::uint16_t lane = child->lane;
    worker.deque.push(child);
    worker.lanes[lane].children_pushed.add_one();
    // Also if the deque held other items: the pusher may next block on this very item.
    crew_.notify();
  }

  /// The worker's newest item, or null.
  Item* pop(Worker& worker) {
    if (!worker.deque_is_listed) return nullptr;
    while (Item* child = worker.deque.pop()) {
      if (claim_or_discard(worker, *child)) return child;
    }
    worker.holes = 0;
    worker.deque_is_listed = false;
    listed_.fetch_sub(1);
    return nullptr;
  }

  /// The oldest item of the first deque after `victim` that has one, the thief's own included; or null.
  Item* steal(Worker& thief, std::size_t& victim);

  /// Takes a task that the worker pushed, wherever it lies in the deque. False if it has left.
  bool take_back(Worker& worker, TaskCore& task);

  bool may_have_work() const { return listed_.load() > 0; }
  bool has_work() const {
    return may_have_work() &&
           std::ranges::any_of(crew_.workers(), [](const Worker* worker) { return !worker->deque.empty(); });
  }

 private:
  /// False for a hole: a task that was run inline.
  static bool claim_or_discard(Worker& taker, Item& child) {
    if (child.may_run_inline && !child.claim()) {
      child.discard();
      return false;
    }
    taker.lanes[child.lane].children_taken.add_one();
    return true;
  }

  void trim_holes(Worker& worker);

  Crew& crew_;
  /// Deques that may hold items. While there is none, a search need not visit a thousand blocked workers.
  alignas(cache_line) std::atomic<int> listed_ = 0;
};

}  // namespace poolwatch::detail
