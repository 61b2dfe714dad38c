#include "block_metrics.hpp"

namespace poolwatch::exporters {
namespace {

constexpr Metric<BlockStats> block_metrics[]{
    {always, "poolwatch_block_queue_length", gauge, "Messages that wait, descendants included.",
     [](auto& block) { return only(block.queued); }},
    {always, "poolwatch_block_running_messages", gauge, "Messages in progress.",
     [](auto& block) { return only(block.running); }},
    {always, "poolwatch_block_waiting_senders", gauge, "Senders that wait for room.",
     [](auto& block) { return only(block.waiting_senders); }},
    {always, "poolwatch_block_max_parallelism", gauge, "The most messages that may be in progress.",
     [](auto& block) { return only(block.max_parallelism); }},
    {always, "poolwatch_block_capacity", gauge, "The block's capacity; 0 for none.",
     [](auto& block) { return only(block.capacity); }},
    {always, "poolwatch_block_messages_total", counter, "Messages by what became of them.",
     [](auto& block) {
       return Readings{{"completed", block.completed},
                       {"failed", block.failed},
                       {"discarded", block.discarded},
                       {"refused", block.refused}};
     },
     "outcome"},
};

}  // namespace

void add_block_metrics(Families& families, const BlockStats& block) {
  families.add(block_metrics, block, {{"block", block.name}});
}

}  // namespace poolwatch::exporters
