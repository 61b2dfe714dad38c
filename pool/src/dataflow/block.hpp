#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "dataflow/block_runner.hpp"
#include "poolwatch/action_block.hpp"

namespace poolwatch::detail {

/// What an ActionBlock's senders and runners share.
///
/// Outside messages wait in the *inbox*. Descendants wait in the *local queue* of the runner whose action
/// added them, so a busy block's runners share no lock and no counter, unless it has a capacity.
///
/// No message waits beside a free place. A new message starts a runner if there is a place, and a local queue
/// stops announcing its messages only when there is none. A place comes free only when a runner retires,
/// which it does under the mutex, having found the inbox and every listed local queue empty: that made them
/// all announce again. So with no active runner there is no message, and completion needs no count of them.
class Block {
 public:
  Block(Lane target, std::unique_ptr<BlockAction> erased_action, BlockOptions options,
        std::source_location where);

  SendResult post(const std::function<MessagePtr()>& make_message);
  Task<SendResult> send(MessagePtr message);
  /// `reason` is the result that senders get from now on. Only `faulted` comes with an error.
  void close(SendResult reason, std::exception_ptr error = nullptr);
  Task<> completion() const { return completion_; }
  BlockStats stats() const;

  // For runners.

  /// A message from the inbox or another runner's local queue. Null if the runner retired; the block may then
  /// be gone.
  MessagePtr take_or_retire(BlockRunner& runner);
  void announce_local_messages(BlockRunner& runner);
  void report_failure(std::exception_ptr error);
  bool is_discarding() const { return is_discarding_; }
  void take_room() {
    if (options_.capacity != 0) ++load_;
  }
  void free_room() {
    if (options_.capacity != 0 && --load_ < options_.capacity) admit_senders();
  }

  LaneState& lane;
  const bool is_child;  ///< Made by the lane's own work, which may hold the last slot while it waits for us.
  const std::source_location origin;
  const std::unique_ptr<BlockAction> action;

 private:
  struct Sender {
    MessagePtr message;
    Promise<SendResult> answer;
  };

  void admit_senders();

  // These need the mutex.
  bool has_room() const { return options_.capacity == 0 || load_ < options_.capacity; }
  SendResult prepare_to_accept();
  void accept(MessagePtr message);
  void start_runner();
  MessagePtr steal();
  void unlock_and_finish_if_done(std::unique_lock<std::mutex> lock);

  const BlockOptions options_;
  std::atomic<bool> is_discarding_ = false;
  /// Messages that are queued or running. They are counted only if there is a capacity.
  alignas(cache_line) std::atomic<std::int64_t> load_ = 0;

  mutable std::mutex mutex_;
  std::deque<MessagePtr> inbox_;
  std::deque<Sender> senders_;
  std::deque<BlockRunner> runners_;  ///< Made on demand.
  std::vector<BlockRunner*> retired_;
  std::vector<BlockRunner*> with_local_messages_;
  int active_ = 0;
  std::optional<SendResult> closed_for_;
  std::exception_ptr first_error_;
  std::uint64_t refused_ = 0;
  std::optional<Promise<>> unfinished_{std::in_place};
  const Task<> completion_ = unfinished_->task();

  // Last, since its callback may run at once.
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace poolwatch::detail
