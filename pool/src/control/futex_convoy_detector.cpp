#include "control/futex_convoy_detector.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace poolwatch::control {
namespace {

/// This many waiters are rare behind a lock that keeps up: at 70% use, one arrival in 300 finds as many.
constexpr std::ptrdiff_t fewest_waiters = 16;
/// Looks are this far apart for each waiter, which keeps their sorting under 1% of a processor.
constexpr Duration time_per_waiter = std::chrono::microseconds(20);

/// Names the lanes that have no limit yet, and at least half of their examined workers among these waiters.
ConvoyEvidence evidence_of(std::span<const FutexWaiter> waiters, const Census& census,
                           std::span<const LaneLimit> limits) {
  ConvoyEvidence evidence{.address = waiters.front().address};
  std::map<std::size_t, int> counts;
  for (const FutexWaiter& waiter : waiters) {
    ++counts[waiter.lane];
    evidence.gap = std::max(evidence.gap, waiter.waited);
  }
  for (const auto& [index, count] : counts) {
    const LaneCensus& lane = census.lanes[index];
    if (limits[index].most > 0 || 2 * count < lane.examined) continue;
    evidence.lanes.push_back(index);
    evidence.queuing += lane.asleep * count / std::max(lane.examined, count);
  }
  return evidence;
}

}  // namespace

std::vector<ConvoyEvidence> FutexConvoyDetector::step(Duration elapsed, const Census& census,
                                                      std::span<const LaneLimit> limits,
                                                      std::span<const std::uintptr_t> known) {
  has_ended_waits_.resize(census.lanes.size());
  for (std::size_t lane = 0; lane < census.lanes.size(); ++lane) {
    if (census.lanes[lane].ended.count > 0) has_ended_waits_[lane] = true;
  }
  since_look_ += elapsed;
  if (since_look_ < time_per_waiter * std::ssize(census.futex_waiters)) return {};

  // Only waiters that have slept since the last look count: those that are all woken at once are in no queue.
  long_waiters_.clear();
  std::ranges::copy_if(census.futex_waiters, std::back_inserter(long_waiters_),
                       [this](const FutexWaiter& waiter) { return waiter.waited >= since_look_; });
  std::ranges::sort(long_waiters_, {}, &FutexWaiter::address);

  std::vector<ConvoyEvidence> found;
  for (auto begin = long_waiters_.begin(), end = begin; begin != long_waiters_.end(); begin = end) {
    end = std::find_if(begin, long_waiters_.end(),
                       [&](const auto& next) { return next.address != begin->address; });
    const bool is_moving_queue =
        end - begin >= fewest_waiters && std::any_of(begin, end, [this](const FutexWaiter& waiter) -> bool {
          return has_ended_waits_[waiter.lane];
        });
    if (!is_moving_queue && std::ranges::find(known, begin->address) == known.end()) continue;
    ConvoyEvidence evidence = evidence_of({begin, end}, census, limits);
    if (evidence.lanes.empty()) continue;
    found.push_back(std::move(evidence));
  }
  since_look_ = {};
  has_ended_waits_.assign(has_ended_waits_.size(), false);
  return found;
}

}  // namespace poolwatch::control
