#include "dataflow/block.hpp"

#include <stdexcept>

// Promises are ended, and messages destroyed, with the mutex released: both run the user's code.
namespace poolwatch::detail {
namespace {

BlockOptions checked(BlockOptions options) {
  if (options.max_parallelism < 1) {
    throw std::invalid_argument("poolwatch: an action block's max_parallelism must be at least 1");
  }
  if (options.capacity < 0) {
    throw std::invalid_argument("poolwatch: an action block's capacity must be positive, or 0 for no limit");
  }
  return options;
}

}  // namespace

Block::Block(Lane target, std::unique_ptr<BlockAction> erased_action, BlockOptions options,
             std::source_location where)
    : lane(Access::state(target)),
      is_child(running_lane(lane) == &lane),
      origin(where),
      action(std::move(erased_action)),
      options_(checked(std::move(options))),
      on_stop_(options_.stop_token, [this] { close(SendResult::cancelled); }) {}

SendResult Block::post(const std::function<MessagePtr()>& make_message) {
  const std::lock_guard lock(mutex_);
  const SendResult result = prepare_to_accept();
  if (result == SendResult::accepted) {
    accept(make_message());
  } else {
    ++refused_;
  }
  return result;
}

Task<SendResult> Block::send(MessagePtr message) {
  Promise<SendResult> answer;
  Task<SendResult> task = answer.task();
  const std::lock_guard lock(mutex_);
  const SendResult result = prepare_to_accept();
  if (result == SendResult::full) {
    senders_.push_back({std::move(message), std::move(answer)});
    return task;
  }
  if (result == SendResult::accepted) {
    accept(std::move(message));
  } else {
    ++refused_;
  }
  answer.set_value(result);  // The task has no listener yet, so no user code runs under the mutex.
  return task;
}

SendResult Block::prepare_to_accept() {
  if (closed_for_) return *closed_for_;
  if (refuses_work(lane)) return SendResult::pool_stopped;  // Or a steady sender would hold up shutdown.
  if (!senders_.empty() || !has_room()) return SendResult::full;
  start_runner();
  return active_ > 0 ? SendResult::accepted : SendResult::pool_stopped;
}

void Block::accept(MessagePtr message) {
  inbox_.push_back(std::move(message));
  take_room();
}

void Block::admit_senders() {
  std::unique_lock lock(mutex_);
  while (!senders_.empty() && has_room()) {
    {
      Sender sender = std::move(senders_.front());
      senders_.pop_front();
      accept(std::move(sender.message));
      start_runner();
      lock.unlock();
      sender.answer.set_value(SendResult::accepted);
    }
    lock.lock();
  }
}

void Block::start_runner() {
  if (active_ == options_.max_parallelism) return;
  if (retired_.empty()) retired_.push_back(&runners_.emplace_back(*this));
  if (!retired_.back()->schedule()) return;
  retired_.pop_back();
  ++active_;
}

void Block::announce_local_messages(BlockRunner& runner) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(runner.is_listed, true)) with_local_messages_.push_back(&runner);
  start_runner();
  if (active_ == options_.max_parallelism) runner.local_queue.stop_announcing();
}

MessagePtr Block::take_or_retire(BlockRunner& runner) {
  std::unique_lock lock(mutex_);
  if (!inbox_.empty()) {
    MessagePtr message = std::move(inbox_.front());
    inbox_.pop_front();
    return message;
  }
  if (MessagePtr message = steal()) return message;
  retired_.push_back(&runner);
  --active_;
  unlock_and_finish_if_done(std::move(lock));
  return nullptr;
}

MessagePtr Block::steal() {
  for (; !with_local_messages_.empty(); with_local_messages_.pop_back()) {
    if (MessagePtr message = with_local_messages_.back()->local_queue.steal_oldest()) return message;
    with_local_messages_.back()->is_listed = false;
  }
  return nullptr;
}

void Block::report_failure(std::exception_ptr error) {
  if (options_.stop_on_error) return close(SendResult::faulted, std::move(error));
  const std::lock_guard lock(mutex_);
  if (!first_error_) first_error_ = std::move(error);
}

void Block::close(SendResult reason, std::exception_ptr error) {
  std::deque<Sender> refused_senders;
  std::unique_lock lock(mutex_);
  if (!unfinished_) return;
  if (!first_error_) first_error_ = std::move(error);
  if (!is_discarding_) {
    closed_for_ = reason;
    is_discarding_ = reason != SendResult::completed;
  }
  refused_senders.swap(senders_);
  refused_ += refused_senders.size();
  unlock_and_finish_if_done(std::move(lock));
  for (Sender& sender : refused_senders) sender.answer.set_value(reason);
}

void Block::unlock_and_finish_if_done(std::unique_lock<std::mutex> lock) {
  if (!closed_for_ || active_ > 0) return;
  Promise<> promise = *std::exchange(unfinished_, std::nullopt);
  std::exception_ptr error = std::move(first_error_);
  const bool was_cancelled = closed_for_ == SendResult::cancelled;
  lock.unlock();

  // Whoever waits for this may destroy the block at once.
  if (error) {
    promise.set_exception(std::move(error));
  } else if (was_cancelled) {
    promise.set_exception(std::make_exception_ptr(BlockCancelled()));
    Access::state(promise.task()).observe_error();  // It was asked for, so it is no fault to report.
  } else {
    promise.set_value();
  }
}

BlockStats Block::stats() const {
  const std::lock_guard lock(mutex_);
  BlockStats stats{.name = options_.name,
                   .max_parallelism = options_.max_parallelism,
                   .capacity = options_.capacity,
                   .queued = std::ssize(inbox_),
                   .waiting_senders = static_cast<int>(senders_.size()),
                   .refused = refused_};
  for (const BlockRunner& runner : runners_) runner.add_to(stats);
  return stats;
}

}  // namespace poolwatch::detail
