#include "poolwatch/action_block.hpp"

#include "dataflow/block.hpp"

namespace poolwatch::detail {

UntypedBlock::UntypedBlock(Lane lane, std::unique_ptr<BlockAction> action, BlockOptions options,
                           std::source_location where)
    : block_(std::make_unique<Block>(lane, std::move(action), std::move(options), where)) {}

UntypedBlock::~UntypedBlock() {
  complete();
  completion().wait();
}

Lane UntypedBlock::callers_lane(const ThreadPool& pool) {
  LaneState* running = running_lane(Access::state(pool.default_lane()));
  return running ? Access::adopt<Lane>(running) : pool.default_lane();
}

SendResult UntypedBlock::post(const std::function<MessagePtr()>& make_message) {
  return block_->post(make_message);
}

Task<SendResult> UntypedBlock::send(MessagePtr message) { return block_->send(std::move(message)); }

void UntypedBlock::complete() { block_->close(SendResult::completed); }

void UntypedBlock::cancel() { block_->close(SendResult::cancelled); }

void UntypedBlock::fault(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("poolwatch: fault needs an exception");
  block_->close(SendResult::faulted, std::move(error));
}

Task<> UntypedBlock::completion() const { return block_->completion(); }

BlockStats UntypedBlock::stats() const { return block_->stats(); }

}  // namespace poolwatch::detail
