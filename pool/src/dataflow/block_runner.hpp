#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "poolwatch/action_block.hpp"
#include "scheduler/basics.hpp"

namespace poolwatch::detail {

/// The descendants that one runner's actions added. The runner takes the newest, which walks a tree depth
/// first and keeps the queue short; others take the oldest, which is likely the largest subtree.
class LocalQueue {
 public:
  /// False if the caller must announce the message to the block.
  bool push(MessagePtr message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    return skips_announcing_;
  }

  MessagePtr take_newest() {
    const std::lock_guard lock(mutex_);
    if (messages_.empty()) return nullptr;
    MessagePtr message = std::move(messages_.back());
    messages_.pop_back();
    return message;
  }

  /// If there is none, pushes must be announced again. That happens under the same lock, so that no push is
  /// missed.
  MessagePtr steal_oldest() {
    const std::lock_guard lock(mutex_);
    if (messages_.empty()) {
      skips_announcing_ = false;
      return nullptr;
    }
    MessagePtr message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

  /// Pushes need not be announced to the block from now on.
  void stop_announcing() {
    const std::lock_guard lock(mutex_);
    skips_announcing_ = true;
  }

  std::int64_t size() const {
    const std::lock_guard lock(mutex_);
    return std::ssize(messages_);
  }

 private:
  mutable std::mutex mutex_;
  std::deque<MessagePtr> messages_;
  bool skips_announcing_ = false;
};

/// One of a block's `max_parallelism` places. While active it handles one message after another, as a work
/// item, or awaits an action's task with no thread. Aligned so that two runners share no cache line.
class alignas(cache_line) BlockRunner final : TaskListener {
 public:
  explicit BlockRunner(Block& block) : block_(block) {}

  /// Queues this runner in the pool. False if the pool is stopping and refused it.
  bool schedule();
  void add_descendant(MessagePtr message);
  void add_to(BlockStats& stats) const;

  LocalQueue local_queue;
  bool is_listed =
      false;  ///< Among the block's runners that may have local messages. Guarded by the block's mutex.

 private:
  Item* make_turn();
  void take_turn();
  bool start_message();
  void end_action(std::exception_ptr error);
  void end_message(OwnedCounter& outcome);
  void on_task_done() noexcept override;

  Block& block_;
  MessagePtr message_;
  AnyTask awaited_;
  Hold while_awaiting_;
  std::atomic<bool> is_running_ = false;
  OwnedCounter completed_, failed_, discarded_;
};

}  // namespace poolwatch::detail
