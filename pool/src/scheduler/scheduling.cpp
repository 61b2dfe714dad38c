#include "poolwatch/detail/scheduling.hpp"

#include <stdexcept>

#include "poolwatch/detail/lane_limit.hpp"
#include "poolwatch/thread_pool.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/thread_context.hpp"

namespace poolwatch::detail {
namespace {

Worker* worker_of(const Scheduler& scheduler) {
  return this_thread.owner == &scheduler && !scheduler.fork_detector.is_forked_child() ? this_thread.worker
                                                                                       : nullptr;
}

void enqueue(LaneState& lane, Item* item) {
  Scheduler& scheduler = lane.scheduler;
  item->lane = lane.id.index;
  scheduler.lanes.push(lane, item);
  if (this_thread.batching_for == &scheduler) {
    this_thread.owes_wake = true;
  } else {
    scheduler.crew.notify();
  }
}

}  // namespace

void throw_empty_callable() { throw std::invalid_argument("poolwatch: the callable is empty"); }

bool refuses_work(const LaneState& lane) {
  const Scheduler& scheduler = lane.scheduler;
  return (scheduler.crew.is_closed() && this_thread.owner != &scheduler) ||
         scheduler.fork_detector.is_forked_child();
}

void submit(LaneState& lane, Item* item) {
  // One that passes this test just as the pool closes still runs: a closed crew starts a worker for it.
  if (refuses_work(lane)) [[unlikely]] {
    item->discard();
    lane.scheduler.fork_detector.throw_if_forked_child();
    throw PoolStopped();
  }
  item->is_new_work = true;
  if (item->is_job) item->claimed.store(false, std::memory_order_relaxed);  // Relaxed: the push publishes it.
  if (item->is_job || (lane.wants_timing.load() && lane.wants_timing.exchange(false))) {
    item->since = Clock::now();
  }
  enqueue(lane, item);
}

void resume(LaneState& lane, Item* item) { enqueue(lane, item); }

void spawn(LaneState& lane, Item* item) {
  Worker* worker = worker_of(lane.scheduler);
  if (worker == nullptr) return submit(lane, item);
  item->lane = worker->activity.load().lane;
  lane.scheduler.deques.push(*worker, item);
}

void spawn_task(LaneState& lane, TaskCore* task) {
  task->home = worker_of(lane.scheduler);
  task->may_run_inline = task->home != nullptr;
  spawn(lane, task);
}

bool revoke(LaneState& lane, Job& job) {
  if (!job.claim()) return false;
  lane.revoked.fetch_add(1);
  return true;
}

void finish(LaneState& lane, Job& job) {
  lane.run_time.record(Clock::now() - job.since);
  lane.scheduler.lanes.release_slot(lane);
}

std::int64_t waiting_work(const LaneState& lane) { return lane.waiting_work(); }

bool is_limit_in_doubt(const LaneState& lane) { return lane.slots.is_limit_in_doubt(); }

LaneState* running_lane(const LaneState& lane) {
  const Worker* worker = worker_of(lane.scheduler);
  return worker == nullptr ? nullptr : &lane.scheduler.lanes[worker->activity.load().lane];
}

int worker_index() { return this_thread.worker == nullptr ? -1 : this_thread.worker->index; }

bool should_yield() {
  Worker* worker = this_thread.worker;
  if (worker == nullptr) return false;
  Scheduler& scheduler = *this_thread.owner;
  const std::uint32_t epoch = scheduler.lanes.epoch();
  if (std::exchange(worker->turn, epoch) == epoch) return false;
  // Work behind the lane's limit may be waiting for this very item's slot.
  return scheduler.has_work() || scheduler.lanes[worker->activity.load().lane].waiting_work() > 0;
}

Hold::Hold(LaneState& lane) : lane_(&lane) { lane.scheduler.holds.fetch_add(1); }

Hold::Hold(const Hold& other) : lane_(other.lane_) {
  if (lane_ != nullptr) lane_->scheduler.holds.fetch_add(1);
}

Hold::~Hold() {
  if (lane_ != nullptr) lane_->scheduler.holds.fetch_sub(1);
}

WakeBatch::WakeBatch(LaneState& lane) : lane_(lane) { this_thread.batching_for = &lane.scheduler; }

WakeBatch::~WakeBatch() {
  this_thread.batching_for = nullptr;
  if (std::exchange(this_thread.owes_wake, false)) lane_.scheduler.crew.notify();
}

}  // namespace poolwatch::detail
