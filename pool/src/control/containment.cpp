#include "control/containment.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {

std::span<const LaneLimit> Containment::step(Duration elapsed, const Census& census) {
  now_ += elapsed;
  limits_.resize(census.lanes.size());
  for (Convoy& convoy : convoys_) convoy.step(now_, census);
  std::erase_if(convoys_, [](const Convoy& convoy) { return convoy.is_over(); });
  merge_convoys();
  adopt_quiet_lanes();
  run_trials();
  publish_limits();
  act_on(futex_detector_.step(elapsed, census, limits_, addresses_), census);
  act_on(trend_detector_.step(elapsed, census, limits_), census);
  return limits_;
}

void Containment::act_on(std::vector<ConvoyEvidence> found, const Census& census) {
  for (ConvoyEvidence& evidence : found) {
    std::erase_if(evidence.lanes, [this](std::size_t lane) { return limits_[lane].most > 0; });
    const auto known = std::ranges::find(convoys_, evidence.address, &Convoy::address);
    if (evidence.address != 0 && known != convoys_.end()) {
      for (const std::size_t lane : evidence.lanes) known->add(lane);
    } else if (is_worth_limiting(evidence.lanes, census)) {
      convoys_.emplace_back(now_, evidence, census);
    }
    publish_limits();
  }
}

void Containment::merge_convoys() {
  for (auto newer = convoys_.begin(); newer != convoys_.end();) {
    const bool is_absorbed =
        std::any_of(convoys_.begin(), newer, [&](Convoy& older) { return older.absorb(*newer); });
    newer = is_absorbed ? convoys_.erase(newer) : newer + 1;
  }
}

void Containment::adopt_quiet_lanes() {
  for (Convoy& convoy : convoys_) {
    for (const std::size_t lane : convoy.candidates()) {
      if (limits_[lane].most == 0) convoy.add(lane);
      limits_[lane].most = convoy.limit();  // So that no later convoy adopts it too.
    }
  }
}

// Convoys run their trials together, because two of them may wait for the same thing. In a trial of its own,
// each would lose its share to the other, take that for scaling, and grow without end.
void Containment::run_trials() {
  const bool is_any_measuring = std::ranges::any_of(convoys_, &Convoy::is_measuring_trial);
  for (Convoy& convoy : convoys_) convoy.end_trial(is_any_measuring);
  if (std::ranges::none_of(convoys_, &Convoy::wants_trial)) return;
  for (Convoy& convoy : convoys_) {
    if (convoy.can_begin_trial()) convoy.begin_trial();
  }
}

void Containment::publish_limits() {
  std::ranges::fill(limits_, LaneLimit());
  addresses_.clear();
  for (const Convoy& convoy : convoys_) {
    const auto lanes = convoy.lanes();
    for (const std::size_t lane : lanes) {
      limits_[lane] = {.most = convoy.limit(),
                       .shared_with = lanes.size() > 1 ? std::optional(lanes.front()) : std::nullopt,
                       .is_in_doubt = convoy.is_in_doubt()};
    }
    addresses_.push_back(convoy.address());
  }
}

}  // namespace poolwatch::control
