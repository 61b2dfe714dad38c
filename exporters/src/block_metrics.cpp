#include "block_metrics.hpp"

namespace poolwatch::exporters {
namespace {

constexpr formats::Metric<BlockStats> block_metrics[]{
    {formats::always, "poolwatch_block_queue_length", formats::gauge,
     "Messages that wait, descendants included.", [](auto& block) { return formats::only(block.queued); }},
    {formats::always, "poolwatch_block_running_messages", formats::gauge, "Messages in progress.",
     [](auto& block) { return formats::only(block.running); }},
    {formats::always, "poolwatch_block_waiting_senders", formats::gauge, "Senders that wait for room.",
     [](auto& block) { return formats::only(block.waiting_senders); }},
    {formats::always, "poolwatch_block_max_parallelism", formats::gauge,
     "The most messages that may be in progress.",
     [](auto& block) { return formats::only(block.max_parallelism); }},
    {formats::always, "poolwatch_block_capacity", formats::gauge, "The block's capacity; 0 for none.",
     [](auto& block) { return formats::only(block.capacity); }},
    {formats::always, "poolwatch_block_messages_total", formats::counter, "Messages by what became of them.",
     [](auto& block) {
       return formats::Readings{{"completed", block.completed},
                                {"failed", block.failed},
                                {"discarded", block.discarded},
                                {"refused", block.refused}};
     },
     "outcome"},
};

}  // namespace

void add_block_metrics(formats::Families& families, const BlockStats& block) {
  families.add(block_metrics, block, {{"block", block.name}});
}

}  // namespace poolwatch::exporters
