#include "diagnosis/adjustments.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::diagnosis {
namespace {

bool can_explain(const std::string& reason, bool goal_rose) {
  if (reason == "starvation" || reason == "workers_blocked") return goal_rose;
  if (reason == "thread_timed_out" || reason == "workers_resumed") return !goal_rose;
  return true;
}

/// Several changes may fall between two samples.
std::optional<std::string> commonest_reason(const ReasonCounts& before, const ReasonCounts& after,
                                            bool goal_rose) {
  const auto changes = [&](const auto& entry) {
    const auto& [reason, total] = entry;
    return can_explain(reason, goal_rose) ? total - (before.contains(reason) ? before.at(reason) : 0) : 0;
  };
  const auto most = std::ranges::max_element(after, {}, changes);
  return most != after.end() && changes(*most) > 0 ? std::optional(most->first) : std::nullopt;
}

}  // namespace

void AdjustmentLog::begin(const Observation& pool) {
  goal_ = pool.goal;
  reasons_ = pool.adjustments;
}

void AdjustmentLog::add(const Sample& before, const Sample& after) {
  follow_goal(after);
  for (std::size_t i = 0; i < std::min(before.pool.lanes.size(), after.pool.lanes.size()); ++i) {
    const LaneObservation& was = before.pool.lanes[i];
    const LaneObservation& lane = after.pool.lanes[i];
    if (lane.limit == was.limit) continue;
    const bool was_set = lane.max_concurrency != was.max_concurrency;
    append({after.time, lane.name, was.limit, lane.limit, was_set ? "limit_set" : "limit_discovered"});
  }
}

void AdjustmentLog::shift(std::chrono::seconds step) {
  for (Adjustment& adjustment : adjustments_) adjustment.time += step;
}

void AdjustmentLog::follow_goal(const Sample& sample) {
  const Observation& pool = sample.pool;
  if (pool.goal && goal_ && pool.goal != goal_) {
    const auto reason = commonest_reason(reasons_, pool.adjustments, pool.goal > goal_);
    if (!reason) return;  // The goal moves at once, and the pool counts the reason on its next tick.
    append({sample.time, std::nullopt, *goal_, *pool.goal, *reason});
  }
  begin(pool);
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

}  // namespace poolwatch::diagnosis
