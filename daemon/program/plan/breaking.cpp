#include "plan/breaking.hpp"

#include <algorithm>
#include <cmath>

namespace poolwatch::plan {
namespace {

/// The search stops when the traffic that misses the target is this close above one that meets it.
constexpr double traffic_precision = 1.03;
/// Of an overloaded service, a traffic this far below what it can carry is taken to meet the target.
constexpr double negligible_traffic = 0.01;
/// Threads are to blame only if more of them would carry this much more. Near a full lock, a few more always
/// help a little.
constexpr double gain_that_blames_threads = 1.1;
/// Each costs a trial.
constexpr int most_suspects = 4;

bool is_threads(const Capacity& capacity) { return capacity.kind == Capacity::Kind::threads; }

bool steps_alone_meet_target(simulator::Scenario scenario, const std::vector<Capacity>& capacities,
                             Trials& trials) {
  for (const Capacity& capacity : capacities) scenario = without_limit(std::move(scenario), capacity);
  return trials.meet_target(scenario);
}

/// The capacity whose lifting makes the scenario meet the target at that traffic; or else the busiest.
Capacity blame(const simulator::Scenario& scenario, std::vector<Capacity> capacities, double traffic,
               Trials& trials) {
  const auto threads_place = std::ranges::find_if(capacities, is_threads);
  Capacity threads = std::move(*threads_place);
  capacities.erase(threads_place);
  const Capacity& busiest = capacities.front();

  const double more = traffic * gain_that_blames_threads;
  if (threads.use > busiest.use && threads.use * more >= 1) return threads;
  if (busiest.use * more >= 1) return busiest;
  const simulator::Scenario with_threads = without_limit(scenario, threads);
  if (trials.meet_target(with_threads, more)) return threads;

  const auto suspects_end =
      capacities.begin() + std::min<std::ptrdiff_t>(std::ssize(capacities), most_suspects);
  const auto cure = std::find_if(capacities.begin(), suspects_end, [&](const Capacity& suspect) {
    return trials.meet_target(without_limit(with_threads, suspect), more);
  });
  return cure == suspects_end ? busiest : *cure;
}

}  // namespace

Breaking find_breaking(const simulator::Scenario& scenario, const std::vector<Capacity>& capacities,
                       bool meets_target_today, Trials& trials) {
  if (!meets_target_today && !steps_alone_meet_target(scenario, capacities, trials)) return {};

  const double fills_busiest = 1 / capacities.front().use;
  double misses = meets_target_today ? fills_busiest : std::min(fills_busiest, 1.0);
  double meets = meets_target_today ? 1 : misses * negligible_traffic;
  while (misses > meets * traffic_precision) {
    const double tried = std::sqrt(meets * misses);
    (trials.meet_target(scenario, tried) ? meets : misses) = tried;
  }
  return {meets, blame(scenario, capacities, misses, trials)};
}

}  // namespace poolwatch::plan
