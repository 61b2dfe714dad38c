#pragma once

#include <cstdint>
#include <utility>

#include "poolwatch/detail/item.hpp"

/// The scheduler as the headers and the server see it. Any thread may call these unless a comment says not.
namespace poolwatch::detail {

class LaneState;

/// New work, behind the lane's limit. A pool that is shutting down takes it only from its own threads;
/// otherwise it discards the item and throws PoolStopped.
void submit(LaneState& lane, Item* item);

/// Whether submit() would throw on this thread.
bool refuses_work(const LaneState& lane);

/// A continuation of work that was admitted earlier: never behind the limit, never refused. Off the pool's
/// own threads, here and in finish(), the caller needs a Hold that outlives the call.
void resume(LaneState& lane, Item* item);

/// On a worker of the lane's pool, a child of the running item: it goes to the worker's deque, under that
/// item's lane. Anywhere else, submit().
void spawn(LaneState& lane, Item* item);

/// New work that can be taken back while it is queued, and that keeps its place in the lane's limit after
/// run() returns, until finish(). It is always timed. It may be submitted again after discard() or finish().
class Job : public Item {
 protected:
  Job() { is_job = true; }
};

/// True if the job had not started and now never will. It leaves the gauges at once, and the pool calls
/// discard() later, from any of its threads: possibly before this returns.
bool revoke(LaneState& lane, Job& job);

/// Ends a job whose run() was called. It may be called from within run().
void finish(LaneState& lane, Job& job);

/// New work that waits in the lane, less what was revoked. Cheap enough for every request.
std::int64_t waiting_work(const LaneState& lane);

/// The lane of the item that this thread runs, if it is a worker of `lane`'s pool; otherwise null.
LaneState* running_lane(const LaneState& lane);

/// On a worker, a small number that no other live worker of its pool has; otherwise -1.
int worker_index();

/// For an item that loops over many pieces of work: true once it has had its turn and other work waits,
/// when it should resume() itself and return. Costs a few loads.
bool should_yield();

/// Makes shutdown wait, for work that is in no queue now but will resume().
class Hold {
 public:
  Hold() = default;
  explicit Hold(LaneState& lane);
  Hold(const Hold& other);
  Hold(Hold&& other) noexcept : lane_(std::exchange(other.lane_, nullptr)) {}
  Hold& operator=(Hold other) noexcept {
    std::swap(lane_, other.lane_);
    return *this;
  }
  ~Hold();

  LaneState& operator*() const { return *lane_; }

 private:
  LaneState* lane_ = nullptr;
};

/// While one lives, what this thread submits to the lane's pool wakes no worker; its end wakes one for all.
/// The thread must not wait for that work meanwhile.
class WakeBatch {
 public:
  explicit WakeBatch(LaneState& lane);
  WakeBatch(const WakeBatch&) = delete;
  WakeBatch& operator=(const WakeBatch&) = delete;
  ~WakeBatch();

 private:
  LaneState& lane_;
};

}  // namespace poolwatch::detail
