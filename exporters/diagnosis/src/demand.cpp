#include "demand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "text/duration.hpp"

namespace poolwatch::diagnosis {
namespace {

/// Under random arrivals the threads in use vary by the square root of their mean. Two such deviations cover
/// all but a few percent of moments.
constexpr double deviations_of_headroom = 2;
/// How soon a backlog should be gone.
constexpr double seconds_to_drain = 5;
/// Where it is unclear whether clients wait for answers, the larger estimate is given up to this factor.
constexpr double tolerable_excess = 3;

/// What went through the pool between the first and the last sample.
struct Flow {
  double arrived = 0;
  double started = 0;
  double finished = 0;
  double per_second = 0;    ///< Arrivals.
  double load = 0;          ///< By Little's law: arrivals a second times how long each holds a thread.
  double threads_used = 0;  ///< On average.
};

Flow measure_flow(const Evidence& evidence) {
  const std::vector<LaneObservation>& before = evidence.first().pool.lanes;
  const std::vector<LaneObservation>& after = evidence.last().pool.lanes;
  const double seconds = in_seconds(evidence.last().time - evidence.first().time);
  Flow flow;
  if (seconds == 0) return flow;
  // Lane by lane, since the mix that is served need not be the mix that arrives.
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const auto arrived = static_cast<double>(after[i].submitted - before[i].submitted);
    const auto started = static_cast<double>(after[i].started - before[i].started);
    const double finished = started - (after[i].workers.active() - before[i].workers.active());
    const double held =
        in_seconds(after[i].blocked_time - before[i].blocked_time + after[i].cpu_time - before[i].cpu_time);
    flow.arrived += arrived;
    flow.started += started;
    flow.finished += std::max(finished, 0.0);
    flow.load += arrived / seconds * held / std::max(finished, 1.0);
    flow.threads_used += held / seconds;
  }
  flow.per_second = flow.arrived / seconds;
  return flow;
}

/// The items that are queued or under way, in each sample, least first.
std::vector<std::int64_t> populations(const Evidence& evidence) {
  std::vector<std::int64_t> counts;
  counts.reserve(evidence.samples.size());
  for (const Sample* sample : evidence.samples) {
    counts.push_back(sample->pool.queued.value_or(0) +
                     sample->pool.workers.value_or(WorkerStates()).active());
  }
  std::ranges::sort(counts);
  return counts;
}

/// Clients that wait for each answer send only as fast as they are served, so their rate does not show what
/// they need.
bool arrivals_follow_answers(const Flow& flow, const std::vector<std::int64_t>& population) {
  const double noise = std::sqrt(flow.arrived);  // What independent arrivals would vary by.
  const auto most = static_cast<double>(population.back());
  const auto median = static_cast<double>(population[population.size() / 2]);
  const bool is_steady = most - median <= std::max(noise / 4, 1.0);
  return std::abs(flow.arrived - flow.started) <= deviations_of_headroom * noise &&
         (is_steady || most <= tolerable_excess * flow.load);
}

std::string by_littles_law(const Flow& flow) {
  const auto each = std::chrono::duration<double>(flow.load / flow.per_second);
  return fmt::format("about {:.{}f} items arrive a second, and each holds a thread for about {}",
                     flow.per_second, flow.per_second < 10 ? 1 : 0,
                     text::spoken(std::chrono::duration_cast<Duration>(each)));
}

std::int64_t rounded_up(double threads) { return static_cast<std::int64_t>(std::ceil(threads)); }

}  // namespace

std::optional<Demand> estimate_demand(const Evidence& evidence) {
  const Sample& last = evidence.last();
  if (last.pool.lanes.empty()) return std::nullopt;
  const Flow flow = measure_flow(evidence);
  const bool is_measured = flow.finished > 0 && flow.load > 0;
  if (!work_waits(last.symptom)) {
    if (!is_measured || std::llround(flow.load) == 0) return std::nullopt;
    return Demand{std::llround(flow.load), by_littles_law(flow)};
  }

  const std::vector<std::int64_t> population = populations(evidence);
  if (flow.arrived == 0) {
    const std::int64_t left =
        last.pool.queued.value_or(0) + last.pool.workers.value_or(WorkerStates()).active();
    return Demand{.threads = left,
                  .basis = "one for each item that is queued or under way",
                  .is_one_for_each_item = true};
  }
  if (arrivals_follow_answers(flow, population)) {
    return Demand{.threads = population.back(),
                  .basis =
                      "one for each item that is queued or under way, since new ones come only as "
                      "fast as old ones finish",
                  .is_one_for_each_item = true};
  }

  const auto with_headroom = [&] {
    const double backlog_seconds = static_cast<double>(last.pool.queued.value_or(0)) / flow.per_second;
    const double to_drain = flow.load * std::min(backlog_seconds / seconds_to_drain, 1.0);
    return flow.load + std::max(deviations_of_headroom * std::sqrt(flow.load), to_drain);
  };
  // A wait for a task that is itself queued grows with the backlog, so its length says nothing of the load.
  const double for_all = static_cast<double>(population.back()) + flow.per_second * seconds_to_drain;
  if (evidence.kind_of_wait() == WaitKind::task && (!is_measured || with_headroom() > for_all)) {
    return Demand{
        rounded_up(for_all),
        fmt::format("one for each item that is queued, under way or due within {} s, since the tasks "
                    "that workers wait for may be queued behind those",
                    seconds_to_drain)};
  }
  if (!is_measured) return std::nullopt;
  return Demand{rounded_up(with_headroom()), by_littles_law(flow) + ", with room for bursts and the backlog",
                flow.load / flow.threads_used};
}

}  // namespace poolwatch::diagnosis
