#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "plan/breaking.hpp"

namespace poolwatch::plan {
namespace {

using simulator::Scenario;

/// Evenly spaced, up to the most threads that the service ever uses.
constexpr int curve_points = 6;
/// A search stops within this share of the least minimum.
constexpr double minimum_precision = 0.02;
/// Each costs a search, so the smaller savings are given by their mean alone.
constexpr std::size_t most_simulated_savings = 5;

Scenario with_minimum(Scenario scenario, int minimum) {
  scenario.min_threads = minimum;
  return scenario;
}

bool has_blocking_step(const Scenario& scenario) {
  return std::ranges::any_of(scenario.routes,
                             [](const auto& route) { return std::ranges::any_of(route.stages, blocks); });
}

class Planner {
 public:
  Planner(const Model& model, Duration target)
      : model_(model), scenario_(model.scenario), trials_(model.rate(), target), plan_{.target = target} {}

  Plan make() && {
    plan_.effort = trials_.effort();
    draw_curve();
    if (capacities_of(model_).front().use < 1) plan_.minimum = find_minimum();
    const int minimum = plan_.minimum ? plan_.minimum->advised : scenario_.max_threads;
    plan_.breaking = find_breaking(with_minimum(scenario_, minimum), capacities_of(model_),
                                   plan_.minimum.has_value(), trials_);
    find_savings();
    return std::move(plan_);
  }

 private:
  int default_minimum() const { return std::min(scenario_.processors, scenario_.max_threads); }

  const Outcome& measure(int minimum) {
    const auto [point, is_new] = plan_.curve.try_emplace(minimum);
    if (is_new) point->second = trials_.measure(with_minimum(scenario_, minimum));
    return point->second;
  }

  void draw_curve() {
    // A minimum above the threads that are ever used at once changes nothing.
    const Outcome unlimited = trials_.measure(with_minimum(scenario_, scenario_.max_threads));
    const int lowest = default_minimum();
    const int highest = std::max(unlimited.peak_threads, lowest);
    plan_.curve[highest] = unlimited;
    for (int point = 0; point < curve_points; ++point)
      measure(lowest + (highest - lowest) * point / curve_points);
    measure(scenario_.min_threads);
  }

  std::optional<Minimum> find_minimum() {
    const auto meets = std::ranges::find_if(
        plan_.curve, [this](const auto& point) { return point.second.p99 <= plan_.target; });
    if (meets == plan_.curve.end()) return std::nullopt;
    const int misses = meets == plan_.curve.begin() ? 0 : std::prev(meets)->first;
    const int guess = static_cast<int>(std::ceil(mean_busy_workers(scenario_)));
    Minimum minimum = with_margin(scenario_, find_least(scenario_, misses, meets->first, guess));
    if (minimum.least > default_minimum()) measure(minimum.least);
    // More threads can be worse, as where they share busy processors.
    if (measure(minimum.advised).p99 > plan_.target) minimum.advised = meets->first;
    return minimum;
  }

  /// Between a minimum that misses the target and one that meets it. Strides out from a guess, then halves.
  int find_least(const Scenario& scenario, int misses, int meets, int guess) {
    const auto precision = [&meets] { return std::max(1, static_cast<int>(meets * minimum_precision)); };
    for (int stride = precision(); meets - misses > precision(); stride *= 2) {
      const int tried = misses < guess && guess < meets ? guess : (misses + meets) / 2;
      const bool is_met = trials_.meet_target(with_minimum(scenario, tried));
      (is_met ? meets : misses) = tried;
      guess = is_met ? tried - stride : tried + stride;
    }
    return meets;
  }

  Minimum with_margin(const Scenario& scenario, int least) const {
    const int margin = has_blocking_step(scenario) ? (least * margin_percent + 99) / 100 : 0;
    return {least, std::clamp(least + margin, default_minimum(), scenario.max_threads)};
  }

  void find_savings() {
    std::vector<Saving>& savings = plan_.savings;
    for (std::size_t route = 0; route < scenario_.routes.size(); ++route) {
      const simulator::Traffic& traffic = scenario_.routes[route];
      for (std::size_t step = 0; step < traffic.stages.size(); ++step) {
        const simulator::Stage& stage = traffic.stages[step];
        if (blocks(stage)) savings.push_back({route, step, mean_requests_in(traffic, stage)});
      }
    }
    std::ranges::stable_sort(savings, std::greater(), &Saving::workers);
    // Awaiting frees threads, and makes no step shorter and no lock or processor less busy.
    const auto& bottleneck = plan_.breaking.bottleneck;
    const bool lacks_threads = bottleneck && bottleneck->kind == Capacity::Kind::threads;
    if (!plan_.minimum && !lacks_threads) return;

    const auto simulated = std::span(savings).first(std::min(savings.size(), most_simulated_savings));
    for (Saving& saving : simulated) simulate(saving);
    std::ranges::stable_sort(simulated, {}, [](const Saving& saving) {
      return saving.minimum ? saving.minimum->advised : std::numeric_limits<int>::max();
    });
  }

  void simulate(Saving& saving) {
    saving.is_simulated = true;
    Scenario awaiting = scenario_;
    awaiting.routes[saving.route].stages[saving.step].blocking = simulator::Blocking::await;
    const int enough = plan_.minimum ? plan_.minimum->least : scenario_.max_threads;
    if (!plan_.minimum && !trials_.meet_target(with_minimum(awaiting, enough))) return;
    const double share_left = mean_busy_workers(awaiting) / std::max(mean_busy_workers(scenario_), 1.0);
    const int guess = std::max(1, static_cast<int>(enough * share_left));
    saving.minimum = with_margin(awaiting, find_least(awaiting, 0, enough, guess));
  }

  const Model& model_;
  const Scenario& scenario_;
  Trials trials_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Model& model, Duration target) { return Planner(model, target).make(); }

}  // namespace poolwatch::plan
