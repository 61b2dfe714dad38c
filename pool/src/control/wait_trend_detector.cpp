#include "control/wait_trend_detector.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace poolwatch::control {
namespace {

using Trend = WaitTrendDetector::Trend;

constexpr Duration finest_window = std::chrono::milliseconds(25);

/// The least data that a judgement needs: waits that end in each window, and workers that may be queuing.
struct MinimumData {
  int waits;
  int queuers;
};
constexpr MinimumData minimum_for_one_lane{.waits = 4, .queuers = 8};
/// Larger, so that a lane with a convoy of its own is found first, and by itself.
constexpr MinimumData minimum_for_several{.waits = 12, .queuers = 32};

/// Waits that grow in a straight line from nothing are as 1, 3 and 5 in three windows. These leave room for
/// chance, and for the part of a wait that is not spent in the queue.
constexpr double least_rise_a_window = 1.2;
constexpr double least_rise_in_all = 2;
/// From its first half to the whole. A rise that has ended was a change in the dependency.
constexpr double least_rise_in_last_window = 1.03;
/// Waits in one queue are alike: the shortest is at least this share of the mean.
constexpr double evenness = 0.5;
/// Once this share of `max_threads` may be queuing, missing a convoy costs too much, so uneven waits count as
/// well.
constexpr double alarming_share = 0.25;
/// Counts and means that differ by less than this factor are taken as equal.
constexpr double chance_factor = 1.15;

bool is_queue_growing(const Trend& trend, Duration length, MinimumData minimum, int max_threads) {
  const auto& [first, second, last] = trend;
  const double queuers = last.queuer_seconds / in_seconds(length);
  const auto rises = [](const Waits& from, const Waits& to) {
    return to.mean() >= least_rise_a_window * from.mean();
  };
  if (std::min({first.waits.count, second.waits.count, last.waits.count}) < minimum.waits) return false;
  if (queuers < minimum.queuers || last.queuer_seconds * chance_factor < second.queuer_seconds) return false;
  if (!rises(first.waits, second.waits) || !rises(second.waits, last.waits)) return false;
  if (last.waits.mean() < least_rise_in_last_window * last.first_half.mean()) return false;
  // Items leave a queue in their order, so its waits cannot grow faster than time passes.
  if (last.waits.mean() - first.waits.mean() > std::ssize(trend) * length) return false;

  const bool has_every_wait_grown = last.waits.shortest >= least_rise_in_all * first.waits.mean() &&
                                    last.waits.shortest >= evenness * last.waits.mean() &&
                                    second.waits.shortest >= least_rise_a_window * first.waits.shortest;
  const bool have_threads_not_helped = last.waits.mean() >= least_rise_in_all * first.waits.mean() &&
                                       last.waits.count <= chance_factor * first.waits.count &&
                                       last.queuer_seconds >= least_rise_a_window * second.queuer_seconds;
  return has_every_wait_grown || (queuers >= alarming_share * max_threads && have_threads_not_helped);
}

ConvoyEvidence evidence_of(std::vector<std::size_t> lanes, const Trend& trend, Duration length,
                           const Census& census) {
  double queuers = 0;
  for (const std::size_t lane : lanes) queuers += possible_queuers(census.lanes[lane]);
  // The first window's waits got the same throughput. Twice as long is allowed, to be safe.
  const double useful_share = 2 * in_seconds(trend[0].waits.mean()) / in_seconds(trend[2].waits.mean());
  // Its standard error is subtracted below, or a count that is high by chance would demand too much of a real
  // convoy.
  const double ended = trend[1].waits.count + trend[2].waits.count;
  return {.lanes = std::move(lanes),
          .queuing = static_cast<int>(queuers * std::max(1 - useful_share, 0.0)),
          .gap = std::max(length / trend[2].waits.count, trend[0].waits.shortest),
          .wait = trend[2].waits.mean(),
          .throughput = (ended - std::sqrt(ended)) / in_seconds(2 * length)};
}

/// False for a lane that shows that it is in no growing queue.
bool may_be_queuing(const Trend& trend) {
  const auto& [first, second, last] = trend;
  if (first.queuer_seconds + second.queuer_seconds + last.queuer_seconds == 0) return false;
  const Waits& earliest = first.waits.count > 0 ? first.waits : second.waits;
  const Waits& latest = last.waits.count > 0 ? last.waits : second.waits;
  return &earliest == &latest || earliest.count == 0 || latest.count == 0 ||
         latest.shortest >= chance_factor * earliest.shortest;
}

/// Sums the lanes into one trend. Its shortest wait is the lower quartile of theirs, so that a few unrelated
/// lanes cannot hide the rise.
Trend pooled(std::span<const Trend> trends, std::span<const std::size_t> lanes) {
  Trend sum{};
  std::vector<Duration> shortest;
  for (std::size_t window = 0; window < sum.size(); ++window) {
    shortest.clear();
    for (const std::size_t lane : lanes) {
      const auto& [waits, queuer_seconds, first_half] = trends[lane][window];
      sum[window].waits.add(waits);
      sum[window].first_half.add(first_half);
      sum[window].queuer_seconds += queuer_seconds;
      if (waits.count > 0) shortest.push_back(waits.shortest);
    }
    if (shortest.empty()) continue;
    const auto quartile = shortest.begin() + std::ssize(shortest) / 4;
    std::ranges::nth_element(shortest, quartile);
    sum[window].waits.shortest = *quartile;
  }
  return sum;
}

/// Lanes that are each too quiet to be judged may still be in one queue.
std::optional<ConvoyEvidence> judge_together(std::span<const Trend> trends, Duration length,
                                             const Census& census) {
  std::vector<std::size_t> lanes;
  for (std::size_t lane = 0; lane < trends.size(); ++lane) {
    if (may_be_queuing(trends[lane])) lanes.push_back(lane);
  }
  const Trend sum = pooled(trends, lanes);
  if (lanes.size() < 2 || !is_queue_growing(sum, length, minimum_for_several, census.max_threads)) return {};
  // A lane belongs unless it has finished a wait unlike the others'. Lanes that are idle may be found later.
  std::erase_if(lanes, [&](std::size_t lane) {
    const std::size_t window = trends[lane][2].waits.count > 0 ? 2 : 1;
    const Duration own = trends[lane][window].waits.mean();
    const Duration common = sum[window].waits.mean();
    return own > Duration() && (own < evenness * common || evenness * own > common);
  });
  if (!is_worth_limiting(lanes, census)) return {};
  return evidence_of(std::move(lanes), sum, length, census);
}

}  // namespace

std::vector<ConvoyEvidence> WaitTrendDetector::step(Duration elapsed, const Census& census,
                                                    std::span<const LaneLimit> limits) {
  for (Scale& scale : scales_) {
    scale.open.resize(census.lanes.size());
    scale.trends.resize(census.lanes.size());
  }
  elapsed = std::min(elapsed, finest_window);  // An idle pool has no ticks.
  Scale& finest = scales_[0];
  for (std::size_t index = 0; index < census.lanes.size(); ++index) {
    if (limits[index].most > 0) continue;
    finest.open[index].waits.add(census.lanes[index].ended);
    finest.open[index].queuer_seconds += possible_queuers(census.lanes[index]) * in_seconds(elapsed);
  }
  std::vector<ConvoyEvidence> found;
  finest.open_for += elapsed;
  if (finest.open_for >= finest_window) close_window(0, census, found);
  return found;
}

void WaitTrendDetector::close_window(std::size_t index, const Census& census,
                                     std::vector<ConvoyEvidence>& found) {
  Scale& scale = scales_[index];
  Scale* coarser = index + 1 < scales_.size() ? &scales_[index + 1] : nullptr;
  const Duration length = std::exchange(scale.open_for, {});
  for (std::size_t lane = 0; lane < scale.trends.size(); ++lane) {
    Trend& trend = scale.trends[lane];
    trend = {trend[1], trend[2], std::exchange(scale.open[lane], {})};
    if (coarser != nullptr) {
      coarser->open[lane].first_half = coarser->open[lane].waits;
      coarser->open[lane].waits.add(trend[2].waits);
      coarser->open[lane].queuer_seconds += trend[2].queuer_seconds;
    }
    if (!is_queue_growing(trend, length, minimum_for_one_lane, census.max_threads)) continue;
    if (!is_worth_limiting({&lane, 1}, census)) continue;  // It may be, together with others.
    found.push_back(evidence_of({lane}, trend, length, census));
    forget(lane);
  }
  if (auto evidence = judge_together(scale.trends, length, census)) {
    for (const std::size_t lane : evidence->lanes) forget(lane);
    found.push_back(std::move(*evidence));
  }
  if (coarser == nullptr) return;
  coarser->open_for += length;
  coarser->is_half_full = !coarser->is_half_full;
  if (!coarser->is_half_full) close_window(index + 1, census, found);
}

void WaitTrendDetector::forget(std::size_t lane) {
  for (Scale& scale : scales_) {
    scale.open[lane] = {};
    scale.trends[lane] = {};
  }
}

}  // namespace poolwatch::control
