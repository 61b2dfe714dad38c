#include "control/cpu_ceiling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "control/convoy_evidence.hpp"

namespace poolwatch::control {
namespace {

/// Work for more than the processors, so that they stay full when workers happen to sleep at the same time.
constexpr double oversubscription = 1.4;
/// A worker that has woken and waits for a processor counts in part, or a batch of them would keep out the
/// work that is to follow it.
constexpr double woken_discount = 0.5;
/// A lane's share is judged over this many of its waits, or it would swing with each batch that wakes.
constexpr double waits_remembered = 4;
constexpr double shortest_memory_seconds = 0.05;
/// The usual wait is the mean of about this many waits.
constexpr double waits_averaged = 16;

/// The work that holds a worker, and the waiting work that its limits would let in.
double workers_wanted(const LaneCensus& lane, const LaneLimit& discovered) {
  std::int64_t admissible = lane.waiting;
  for (const int limit : {lane.max_concurrency, discovered.most}) {
    if (limit > 0) admissible = std::clamp<std::int64_t>(limit - lane.in_flight, 0, admissible);
  }
  return static_cast<double>(lane.runnable + lane.asleep + admissible);
}

}  // namespace

void CpuCeiling::Lane::note(Duration elapsed, const LaneCensus& seen) {
  if (seen.ended.count > 0) {
    const double weight = usual_wait == 0 ? 1 : std::min(seen.ended.count / waits_averaged, 1.0);
    usual_wait += (in_seconds(seen.ended.mean()) - usual_wait) * weight;
  }
  const double memory = std::max(waits_remembered * usual_wait, shortest_memory_seconds);
  unblocked_for = seen.asleep > 0 ? Duration() : unblocked_for + elapsed;
  if (in_seconds(unblocked_for) > memory) usual_wait = recent_blocked = 0;

  const double kept = std::max(1 - in_seconds(elapsed) / memory, 0.0);
  recent_cpu = kept * recent_cpu + in_seconds(seen.cpu_time - std::exchange(cpu_time, seen.cpu_time));
  recent_blocked =
      kept * recent_blocked + in_seconds(seen.blocked_time - std::exchange(blocked_time, seen.blocked_time));
  if (recent_cpu < in_seconds(Duration(1))) recent_cpu = 0;  // Or it would fade into slow, subnormal numbers.
}

int CpuCeiling::step(Duration elapsed, const Census& census, std::span<const LaneLimit> limits) {
  lanes_.resize(census.lanes.size());
  demands_.clear();
  double wanted = 0;
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    Lane& lane = lanes_[index];
    lane.note(elapsed, census.lanes[index]);
    const double workers = workers_wanted(census.lanes[index], limits[index]);
    if (workers == 0) continue;
    const double share = lane.recent_cpu == 0 ? 0 : lane.recent_cpu / (lane.recent_cpu + lane.recent_blocked);
    demands_.push_back({workers, workers * share});
    wanted += workers * share;
  }
  double processors = oversubscription * census.min_threads;
  if (wanted <= processors) return unbounded;

  // Lanes share the processors equally, and what one does not need goes to the others.
  std::ranges::sort(demands_, {}, &Demand::processors);
  // The minimum is for work that arrives before the next census.
  double workers = census.min_threads + woken_discount * census.woken;
  auto lanes_left = static_cast<double>(demands_.size());
  for (const Demand& demand : demands_) {
    const double granted = std::min(demand.processors, processors / lanes_left--);
    processors -= granted;
    workers += granted == demand.processors ? demand.workers : demand.workers * granted / demand.processors;
  }
  return static_cast<int>(std::ceil(std::min<double>(workers, census.max_threads)));
}

}  // namespace poolwatch::control
