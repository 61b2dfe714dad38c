#include "control/membership.hpp"

#include <algorithm>
#include <utility>

#include "control/evidence.hpp"

namespace poolwatch::control {
namespace {

/// Waits in one queue at one time differ by less than this factor.
constexpr double likeness = 1.5;
/// A lane leaves after so many unlike waits in a row: by then the usual wait has caught up with any jump.
constexpr int unlike_waits_to_leave = 32;
/// The usual wait is the mean of about so many.
constexpr int waits_in_usual = 8;
/// Where so many lanes share a queue, there will be more. A lane is taken for one of them if it has at most
/// so many times their mean of blocked workers.
constexpr int fewest_lanes_to_adopt = 8;
constexpr int quiet_factor = 3;

}  // namespace

Membership::Membership(std::span<const std::size_t> lanes, Duration usual_wait) : usual_wait_(usual_wait) {
  for (const std::size_t lane : lanes) add(lane);
}

void Membership::add(std::size_t lane) {
  records_.resize(std::max(records_.size(), lane + 1));
  lanes_.push_back(lane);
  records_[lane] = {.is_member = true};
}

LaneCensus Membership::step(const Census& census) {
  records_.resize(census.lanes.size());
  LaneCensus all;
  for (const std::size_t index : lanes_) {
    const LaneCensus& lane = census.lanes[index];
    Record& record = records_[index];
    all.finished += lane.finished - std::exchange(record.finished, lane.finished).value_or(lane.finished);
    all.waiting += lane.waiting;
    all.in_flight += lane.in_flight;
    all.asleep += lane.asleep;
    all.ended.add(lane.ended);
    if (lane.ended.count > 0)
      record.unlike_in_a_row = is_like(lane.ended.mean()) ? 0 : record.unlike_in_a_row + 1;
  }
  if (usual_wait_ == Duration()) return all;
  usual_wait_ +=
      (all.ended.mean() - usual_wait_) * std::min(all.ended.count, waits_in_usual) / waits_in_usual;
  drop_a_stranger();
  find_candidates(census, all.asleep);
  return all;
}

void Membership::drop_a_stranger() {
  const auto stranger = std::ranges::find_if(
      lanes_, [this](std::size_t lane) { return records_[lane].unlike_in_a_row >= unlike_waits_to_leave; });
  if (stranger != lanes_.end() && lanes_.size() > 1) {
    records_[*stranger] = {.is_stranger = true};
    lanes_.erase(stranger);
  }
}

void Membership::find_candidates(const Census& census, int asleep) {
  candidates_.clear();
  if (std::ssize(lanes_) < fewest_lanes_to_adopt) return;
  const auto most_asleep = quiet_factor * (1 + asleep / std::ssize(lanes_));
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const LaneCensus& lane = census.lanes[index];
    Record& record = records_[index];
    if (record.is_member || record.is_stranger || lane.ended.count == 0) continue;
    record.is_stranger = !is_like(lane.ended.mean()) || lane.asleep > most_asleep;
    if (!record.is_stranger) candidates_.push_back(index);
  }
}

bool Membership::has_company(const Census& census) const {
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const LaneCensus& lane = census.lanes[index];
    if (!records_[index].is_member && is_like(lane.ended.mean()) && possible_queuers(lane) > 0) return true;
  }
  return false;
}

bool Membership::is_like(Duration wait) const {
  return wait < likeness * usual_wait_ && usual_wait_ < likeness * wait;
}

}  // namespace poolwatch::control
