#include "control/adaptive_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poolwatch::control {
namespace {

using namespace std::chrono_literals;

/// A longer gap between two ticks of a busy pool means that the process was stopped.
constexpr Duration longest_tick = 25ms;
/// The span over which lanes get equal time.
constexpr auto fairness_horizon = 250ms;
/// Workers count as scarce when no more than this many are left below the maximum. It is the size of the
/// reserve.
constexpr int scarce_workers = 2;

/// For each of `min_threads`. It bounds the surplus when blocking work is followed by CPU-bound work.
constexpr double most_headroom = 16;
constexpr double headroom_step = 0.25;
/// The share of the headroom that is left after a tick. It is gone in a few ticks if the extra workers
/// compute, and in some tens if they are unused.
constexpr double headroom_kept_if_computing = 0.75;
constexpr double headroom_kept_if_unused = 0.95;

/// A worker that blocks leaves its processor idle until the next look: up to a fifth of the time.
constexpr int workers_per_spare = 5;
constexpr Duration spares_kept_for = 20ms;

}  // namespace

Decision AdaptivePolicy::step(const Census& census) {
  Duration elapsed = census.now - std::exchange(last_tick_, census.now);
  if (std::exchange(was_active_, census.active > 0)) elapsed = std::min(elapsed, longest_tick);

  const auto limits = containment_.step(elapsed, census);
  rank_lanes(elapsed, census, limits);
  adjust_headroom(census);

  const std::pair thread_limits(census.min_threads, census.max_threads);
  const bool have_limits_changed = thread_limits_ && *thread_limits_ != thread_limits;
  thread_limits_ = thread_limits;
  // A worker that has woken keeps its stand-in until its item ends. Otherwise new work, which would only go
  // to sleep, would wait for the processors, and then start and wake in batches.
  const int goal = census.min_threads + static_cast<int>(headroom_) + census.woken + spare_workers(census);
  return {.goal = std::min(goal, census.max_threads),
          .reason = have_limits_changed ? Reason::limits_changed : Reason::workers_blocked,
          .ceiling = ceiling_.step(elapsed, census, limits),
          .lane_limits = limits,
          .lane_order = order_};
}

int AdaptivePolicy::spare_workers(const Census& census) {
  if (census.newly_asleep > 0) spares_until_ = census.now + spares_kept_for;
  return census.now < spares_until_ && census.work_waiting ? (census.min_threads - 1) / workers_per_spare + 1
                                                           : 0;
}

void AdaptivePolicy::adjust_headroom(const Census& census) {
  const int never_blocked = census.runnable - census.woken;
  if (census.active == 0) {
    headroom_ = 0;
  } else if (never_blocked >= census.min_threads + headroom_ / 2) {
    headroom_ *=
        headroom_kept_if_computing;  // A few runnable workers prove nothing: some are always about to block.
  } else if (census.work_waiting && census.newly_asleep > never_blocked) {
    headroom_ = std::min(headroom_ + headroom_step * census.min_threads, most_headroom * census.min_threads);
  } else {
    headroom_ *= headroom_kept_if_unused;
  }
}

void AdaptivePolicy::rank_lanes(Duration elapsed, const Census& census, std::span<const LaneLimit> limits) {
  while (lanes_.size() < census.lanes.size()) {
    order_.push_back(static_cast<std::uint8_t>(lanes_.size()));
    lanes_.emplace_back();
  }
  const bool are_workers_scarce = census.active + scarce_workers >= census.max_threads;
  const double fade = std::exp(-std::chrono::duration<double>(elapsed) / fairness_horizon);
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    Lane& lane = lanes_[index];
    const LaneCensus& seen = census.lanes[index];
    Duration used = seen.cpu_time - std::exchange(lane.cpu_time, seen.cpu_time);
    const Duration slept = seen.blocked_time - std::exchange(lane.blocked_time, seen.blocked_time);
    // Time asleep counts against a lane only if it holds something scarce: a worker, or its share of a shared
    // limit.
    if (are_workers_scarce) {
      used += slept;
    } else if (limits[index].shared_with) {
      used += slept / limits[index].most;
    }
    lane.recent_use = std::floor(lane.recent_use * fade) + static_cast<double>(used.count());
  }
  const auto place = [this](std::uint8_t index) { return std::pair(lanes_[index].recent_use, index); };
  if (!std::ranges::is_sorted(order_, {}, place)) std::ranges::sort(order_, {}, place);
}

}  // namespace poolwatch::control
