#include "shortage.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace poolwatch::diagnosis {
namespace {

constexpr double as_good_as_full = 0.95;
/// A use that the samples caught less often than this is too uncertain to be scaled up.
constexpr double fewest_sightings = 5;

/// Averages over the evidence.
struct ResourceUse {
  const ResourceObservation* resource = nullptr;
  double in_use = 0;
  double waiters = 0;
  bool changes_hands = false;
  std::string holder{};  ///< The lane that held the most; empty if unknown.

  bool is_full() const { return in_use >= as_good_as_full * resource->capacity.value_or(0); }
};

ResourceUse measure_use(const Evidence& evidence, const ResourceObservation& resource) {
  ResourceUse use{&resource};
  std::map<std::string, int> held_by_lane;
  const auto samples = static_cast<double>(evidence.samples.size());
  for (const Sample* sample : evidence.samples) {
    const auto found = std::ranges::find(sample->pool.resources, resource.name, &ResourceObservation::name);
    if (found == sample->pool.resources.end()) continue;
    use.in_use += found->in_use / samples;
    use.waiters += found->waiters / samples;
    use.changes_hands |= found->acquired != resource.acquired;
    for (const auto& holding : found->holders) held_by_lane[holding.place.lane] += holding.count;
  }
  const auto most =
      std::ranges::max_element(held_by_lane, {}, [](const auto& entry) { return entry.second; });
  if (most != held_by_lane.end()) use.holder = most->first;
  return use;
}

/// How many units would be wanted at once if the demand had its threads.
double units_wanted(const Evidence& evidence, const ResourceUse& use, const Demand& demand) {
  double workers = 0;
  double queued = 0;
  const auto samples = static_cast<double>(evidence.samples.size());
  for (const Sample* sample : evidence.samples) {
    const LaneObservation* lane = find_lane(sample->pool, use.holder);
    workers += (lane ? lane->workers : sample->pool.workers.value_or(WorkerStates())).active() / samples;
    queued += static_cast<double>(lane ? lane->queued : sample->pool.queued.value_or(0)) / samples;
  }
  // Units that are held across an await, or by work that has ended, do not grow with the threads.
  const bool is_held_by_workers = 2 * workers >= use.in_use && (use.changes_hands || !use.is_full());
  if (!is_held_by_workers || use.in_use * samples < fewest_sightings) return 0;
  return use.in_use * (demand.is_one_for_each_item ? 1 + queued / workers : demand.growth.value_or(1));
}

/// Whether the full resources, taken together, are what most blocked workers wait for.
bool hold_up_workers(const std::vector<ResourceUse>& uses, const Observation& pool) {
  double in_use = 0;
  double waiters = 0;
  for (const ResourceUse& use : uses) {
    if (!use.is_full() || use.waiters == 0) continue;
    in_use += use.in_use;
    waiters += use.waiters;
  }
  // The averages are sums of fractions, so one waiter in every sample may add up to just under 1.
  return waiters > 0.99 && 2 * waiters >= pool.workers.value_or(WorkerStates()).blocked - in_use;
}

}  // namespace

std::optional<Shortage> find_shortage(const Evidence& evidence, const std::optional<Demand>& demand) {
  const Observation& pool = evidence.last().pool;
  std::vector<ResourceUse> uses;
  for (const ResourceObservation& resource : pool.resources) {
    if (resource.capacity) uses.push_back(measure_use(evidence, resource));
  }
  const bool are_workers_held_up = hold_up_workers(uses, pool);
  std::erase_if(uses, [&](const ResourceUse& use) {
    if (use.is_full() && use.waiters > 0 && are_workers_held_up) return false;
    return !demand || units_wanted(evidence, use, *demand) <= use.resource->capacity.value_or(0);
  });
  if (uses.empty()) return std::nullopt;

  const Culprit culprit = evidence.culprit.value_or(Culprit());
  const auto nearness = [&](const ResourceUse& use) {
    if (culprit.waits_for && culprit.waits_for->name == use.resource->name) return 2;
    return use.holder == culprit.lane ? 1 : 0;
  };
  const ResourceUse& nearest = *std::ranges::max_element(uses, {}, nearness);
  return Shortage{nearest.resource, nearest.is_full(), nearest.holder};
}

}  // namespace poolwatch::diagnosis
