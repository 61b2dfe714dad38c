#include "control/convoy_lanes.hpp"

#include <algorithm>
#include <utility>

#include "control/convoy_evidence.hpp"

namespace poolwatch::control {
namespace {

/// Waits in one queue at one time differ by less than this factor.
constexpr double similarity_factor = 1.5;
/// A lane leaves the convoy after this many dissimilar waits in a row: by then the usual wait has caught up
/// with any jump.
constexpr int dissimilar_waits_to_leave = 32;
/// The usual wait is the mean of about this many waits.
constexpr int waits_in_usual = 8;
/// A convoy of this many lanes probably has more. Another lane may join if its blocked workers are at most
/// `quiet_factor` times the members' mean.
constexpr int fewest_lanes_to_adopt = 8;
constexpr int quiet_factor = 3;

}  // namespace

ConvoyLanes::ConvoyLanes(std::span<const std::size_t> lanes, Duration usual_wait) : usual_wait_(usual_wait) {
  for (const std::size_t lane : lanes) add(lane);
}

void ConvoyLanes::add(std::size_t lane) {
  records_.resize(std::max(records_.size(), lane + 1));
  lanes_.push_back(lane);
  records_[lane] = {.is_member = true};
}

LaneCensus ConvoyLanes::step(const Census& census) {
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
      record.dissimilar_in_a_row = is_similar(lane.ended.mean()) ? 0 : record.dissimilar_in_a_row + 1;
  }
  if (usual_wait_ == Duration()) return all;
  usual_wait_ +=
      (all.ended.mean() - usual_wait_) * std::min(all.ended.count, waits_in_usual) / waits_in_usual;
  drop_an_outsider();
  find_candidates(census, all.asleep);
  return all;
}

void ConvoyLanes::drop_an_outsider() {
  const auto outsider = std::ranges::find_if(lanes_, [this](std::size_t lane) {
    return records_[lane].dissimilar_in_a_row >= dissimilar_waits_to_leave;
  });
  if (outsider != lanes_.end() && lanes_.size() > 1) {
    records_[*outsider] = {.is_outsider = true};
    lanes_.erase(outsider);
  }
}

void ConvoyLanes::find_candidates(const Census& census, int asleep) {
  candidates_.clear();
  if (std::ssize(lanes_) < fewest_lanes_to_adopt) return;
  const auto most_asleep = quiet_factor * (1 + asleep / std::ssize(lanes_));
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const LaneCensus& lane = census.lanes[index];
    Record& record = records_[index];
    if (record.is_member || record.is_outsider || lane.ended.count == 0) continue;
    record.is_outsider = !is_similar(lane.ended.mean()) || lane.asleep > most_asleep;
    if (!record.is_outsider) candidates_.push_back(index);
  }
}

bool ConvoyLanes::has_similar_lane_outside(const Census& census) const {
  for (std::size_t index = 0; index < records_.size(); ++index) {
    const LaneCensus& lane = census.lanes[index];
    if (!records_[index].is_member && is_similar(lane.ended.mean()) && possible_queuers(lane) > 0)
      return true;
  }
  return false;
}

bool ConvoyLanes::is_similar(Duration wait) const {
  return wait < similarity_factor * usual_wait_ && usual_wait_ < similarity_factor * wait;
}

}  // namespace poolwatch::control
