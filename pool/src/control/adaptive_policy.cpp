#include "control/adaptive_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poolwatch::control {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_tick = 25ms;
/// The span over which lanes get equal time.
constexpr auto fairness_horizon = 250ms;
/// For each of `min_threads`. It bounds the surplus when blocking work is followed by CPU-bound work.
constexpr double most_headroom = 16;
constexpr double headroom_step = 0.25;

}  // namespace

Decision AdaptivePolicy::step(const Census& census) {
  const Duration elapsed = census.now - std::exchange(last_tick_, census.now);
  // A long gap with nothing in flight is an idle pool, and does end spells.
  steady_time_ += census.active > 0 && was_active_ ? std::min<Duration>(elapsed, longest_tick) : elapsed;
  was_active_ = census.active > 0;

  while (lanes_.size() < census.lanes.size()) {
    order_.push_back(static_cast<std::uint8_t>(lanes_.size()));
    lanes_.emplace_back();
  }
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    lanes_[index].limit = lanes_[index].limiter.step(steady_time_, census.lanes[index], census.min_threads);
  }
  limits_out_.clear();
  for (const Lane& lane : lanes_) limits_out_.push_back({lane.limit});
  rank_lanes(census, elapsed);
  adjust_headroom(census);

  const std::pair limits(census.min_threads, census.max_threads);
  const bool have_limits_changed = std::exchange(limits_, limits).value_or(limits) != limits;
  return {.goal = std::min(census.min_threads + static_cast<int>(headroom_), census.max_threads),
          .reason = have_limits_changed ? Reason::limits_changed : Reason::workers_blocked,
          .lane_limits = limits_out_,
          .lane_order = order_};
}

void AdaptivePolicy::adjust_headroom(const Census& census) {
  if (census.active == 0) {
    headroom_ = 0;
  } else if (census.runnable >= census.min_threads + headroom_ / 2) {
    headroom_ *= 0.75;  // Not for fewer: among many short waits, some are always just waking.
  } else if (census.work_waiting && census.newly_asleep > census.runnable) {
    headroom_ = std::min(headroom_ + headroom_step * census.min_threads, most_headroom * census.min_threads);
  } else {
    headroom_ *= 0.95;
  }
}

void AdaptivePolicy::rank_lanes(const Census& census, Duration elapsed) {
  // Near the maximum it is workers that are scarce, so holding one asleep counts as using it.
  const bool are_workers_scarce = census.active + 2 >= census.max_threads;
  const double fade = std::exp(-std::chrono::duration<double>(elapsed) / fairness_horizon);
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    Lane& lane = lanes_[index];
    const LaneCensus& seen = census.lanes[index];
    const Duration ran = seen.cpu_time - std::exchange(lane.cpu_time, seen.cpu_time);
    const Duration slept = seen.blocked_time - std::exchange(lane.blocked_time, seen.blocked_time);
    lane.recent_use = std::floor(lane.recent_use * fade) +
                      static_cast<double>((are_workers_scarce ? ran + slept : ran).count());
  }
  std::ranges::sort(order_, {},
                    [this](std::uint8_t index) { return std::pair(lanes_[index].recent_use, index); });
}

}  // namespace poolwatch::control
