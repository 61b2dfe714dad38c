#include "dataflow/block_runner.hpp"

#include "dataflow/block.hpp"

namespace poolwatch::detail {

void add_descendant(BlockRunner& runner, MessagePtr message) { runner.add_descendant(std::move(message)); }

void BlockRunner::add_descendant(MessagePtr message) {
  block_.take_room();
  if (!local_queue.push(std::move(message))) block_.announce_local_messages(*this);
}

void BlockRunner::add_to(BlockStats& stats) const {
  stats.queued += local_queue.size();
  stats.running += is_running_ ? 1 : 0;
  stats.completed += completed_.read();
  stats.failed += failed_.read();
  stats.discarded += discarded_.read();
}

bool BlockRunner::schedule() {
  try {
    if (block_.is_child) {
      resume(block_.lane, make_turn());
    } else {
      submit(block_.lane, make_turn());
    }
    return true;
  } catch (const PoolStopped&) {
    return false;
  }
}

Item* BlockRunner::make_turn() {
  return make_item([this] { take_turn(); }, block_.origin);
}

// After each `return` here, another thread may have this runner, or have destroyed the block.
void BlockRunner::take_turn() {
  if (awaited_) end_action(std::exchange(awaited_, nullptr)->observe_error());
  do {
    message_ = local_queue.take_newest();
    if (!message_) {
      MessagePtr shared = block_.take_or_retire(*this);
      if (!shared) return;
      message_ = std::move(shared);
    }
    if (!start_message()) return;
  } while (!should_yield());
  schedule();  // A pool never refuses its own worker.
}

/// False if the action goes on, and its end will bring the next turn.
bool BlockRunner::start_message() {
  if (block_.is_discarding()) {
    end_message(discarded_);
    return true;
  }
  is_running_.store(true, std::memory_order_relaxed);  // Relaxed: only a gauge.
  std::exception_ptr error;
  try {
    awaited_ = block_.action->start(*message_, *this);
  } catch (...) {
    error = std::current_exception();
  }
  if (!awaited_) {
    end_action(std::move(error));
    return true;
  }
  while_awaiting_ = Hold(block_.lane);
  awaited_->retain();  // The next turn may drop `awaited_` before listen() has returned.
  AnyTask(awaited_.get())->listen(*this);
  return false;
}

void BlockRunner::on_task_done() noexcept {
  const Hold until_queued = std::move(while_awaiting_);
  if (!schedule()) resume(block_.lane, make_turn());
}

void BlockRunner::end_action(std::exception_ptr error) {
  is_running_.store(false, std::memory_order_relaxed);  // Relaxed: only a gauge.
  if (!error) return end_message(completed_);
  block_.report_failure(std::move(error));
  end_message(failed_);
}

void BlockRunner::end_message(OwnedCounter& outcome) {
  message_.reset();
  block_.free_room();
  outcome.add_one();
}

}  // namespace poolwatch::detail
