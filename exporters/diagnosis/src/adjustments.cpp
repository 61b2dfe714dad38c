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
std::optional<Reason> commonest_reason(const ReasonCounts& before, const ReasonCounts& after,
                                       bool goal_rose) {
  const auto changes = [&](const auto& entry) {
    const auto& [reason, total] = entry;
    return can_explain(reason, goal_rose) ? total - before.at(reason) : 0;
  };
  const auto commonest = std::ranges::max_element(after, {}, changes);
  return changes(*commonest) > 0 ? std::optional(commonest->first) : std::nullopt;
}

}  // namespace

void AdjustmentLog::add(const Sample& before, const Sample& after) {
  follow_goal(after);
  for (std::size_t i = 0; i < before.pool.lanes.size(); ++i) {
    const LaneStats& was = before.pool.lanes[i];
    const LaneStats& lane = after.pool.lanes[i];
    if (lane.limit == was.limit) continue;
    const bool was_set = lane.max_concurrency != was.max_concurrency;
    append({after.time, lane.name, was.limit, lane.limit, was_set ? "limit_set" : "limit_discovered"});
  }
}

void AdjustmentLog::follow_goal(const Sample& sample) {
  const Stats& pool = sample.pool;
  if (pool.goal != goal_) {
    const auto reason = commonest_reason(reasons_, pool.adjustments, pool.goal > goal_);
    if (!reason) return;  // The goal moves at once, and the pool counts the reason on its next tick.
    append({sample.time, std::nullopt, goal_, pool.goal, to_string(*reason)});
  }
  goal_ = pool.goal;
  reasons_ = pool.adjustments;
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
