#include "diagnosis/adjustments.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::exporters {
namespace {

bool can_explain(Reason reason, bool goal_rose) {
  if (reason == Reason::starvation || reason == Reason::workers_blocked) return goal_rose;
  if (reason == Reason::thread_timed_out || reason == Reason::workers_resumed) return !goal_rose;
  return true;
}

/// Several changes may fall between two samples.
Reason commonest_reason(const Stats& before, const Stats& after) {
  const auto weight = [&](const auto& entry) {
    const auto& [reason, total] = entry;
    const std::uint64_t changes = total - before.adjustments.at(reason);
    return std::pair(changes > 0 && can_explain(reason, after.goal > before.goal), changes);
  };
  return std::ranges::max_element(after.adjustments, {}, weight)->first;
}

}  // namespace

void AdjustmentLog::add(const Sample& before, const Sample& after) {
  if (after.pool.goal != before.pool.goal) {
    append({after.time, std::nullopt, before.pool.goal, after.pool.goal,
            to_string(commonest_reason(before.pool, after.pool))});
  }
  for (std::size_t i = 0; i < before.pool.lanes.size(); ++i) {
    const LaneStats& was = before.pool.lanes[i];
    const LaneStats& lane = after.pool.lanes[i];
    if (lane.limit == was.limit) continue;
    const bool was_set = lane.max_concurrency != was.max_concurrency;
    append({after.time, lane.name, was.limit, lane.limit, was_set ? "limit_set" : "limit_discovered"});
  }
}

void AdjustmentLog::append(Adjustment adjustment) {
  if (!adjustments_.empty()) {
    Adjustment& last = adjustments_.back();
    const bool goes_on = last.lane == adjustment.lane && last.reason == adjustment.reason &&
                         (last.to > last.from) == (adjustment.to > adjustment.from);
    if (goes_on && adjustment.time - last.time < std::chrono::seconds(1)) {
      last.to = adjustment.to;
      return;
    }
  }
  adjustments_.push_back(std::move(adjustment));
  if (adjustments_.size() > capacity) adjustments_.pop_front();
}

}  // namespace poolwatch::exporters
