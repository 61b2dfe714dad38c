#include "scheduler/deques.hpp"

namespace poolwatch::detail {

Item* Deques::steal(Worker& thief, std::size_t& victim) {
  if (!may_have_work()) return nullptr;
  const auto workers = crew_.workers();
  for (std::size_t tried = 0; tried < workers.size(); ++tried) {
    if (++victim >= workers.size()) victim = 0;
    while (Item* child = workers[victim]->deque.steal()) {
      if (claim_or_discard(thief, *child)) return child;
    }
  }
  return nullptr;
}

bool Deques::take_back(Worker& worker, TaskCore& task) {
  if (task.home != &worker || !task.may_run_inline) return false;
  if (worker.deque.pop_if_newest(&task)) {
    if (task.claimed.load()) {  // A hole: it is running further up this stack.
      task.discard();
      return false;
    }
    task.claimed.store(true, std::memory_order_relaxed);  // Relaxed: no thief can reach it any more.
    if (worker.holes > 0) trim_holes(worker);
  } else {
    if (!task.claim()) return false;
    task.retain();  // The hole keeps the queue's reference, and running gives one up.
    ++worker.holes;
  }
  worker.lanes[task.lane].children_taken.add_one();
  return true;
}

// Without this, an item that waits for its tasks oldest first, in a loop, would pile up holes.
void Deques::trim_holes(Worker& worker) {
  while (Item* child = worker.deque.pop()) {
    if (!child->may_run_inline || !child->claimed.load()) {
      worker.deque.push(child);
      crew_.notify();  // Other workers could not see it for a moment, and may have parked.
      return;
    }
    child->discard();
    if (--worker.holes == 0) return;
  }
  worker.holes = 0;
}

}  // namespace poolwatch::detail
