#include "plan/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "poolwatch/thread_pool.hpp"

namespace poolwatch::plan {
namespace {

using Action = simulator::Stage::Action;
using Seconds = std::chrono::duration<double>;

/// About what ASP.NET Core spends on a request that does nothing.
constexpr Seconds server_cpu_per_request = std::chrono::microseconds(20);

double normal_share_below(double deviations) { return std::erfc(-deviations / std::numbers::sqrt2) / 2; }

/// Of a log-normal time that is cut off at the longest that a step may take.
double mean_seconds(const simulator::Time& time) {
  const double median = Seconds(time.median).count();
  if (time.sigma == 0) return median;
  const double longest = Seconds(config::StepTime::longest).count();
  const double cut = std::log(longest / median) / time.sigma;
  return median * std::exp(time.sigma * time.sigma / 2) * normal_share_below(cut - time.sigma) +
         longest * normal_share_below(-cut);
}

template <class Predicate>
double mean_requests_where(const simulator::Scenario& scenario, Predicate counts) {
  double requests = 0;
  for (const simulator::Traffic& route : scenario.routes) {
    for (const simulator::Stage& stage : route.stages) {
      if (counts(route, stage)) requests += mean_requests_in(route, stage);
    }
  }
  return requests;
}

}  // namespace

double mean_requests_in(const simulator::Traffic& route, const simulator::Stage& stage) {
  return route.rate * stage.chance * mean_seconds(stage.time);
}

bool blocks(const simulator::Stage& stage) {
  return stage.action != Action::compute && stage.blocking != simulator::Blocking::await && stage.chance > 0;
}

double mean_busy_workers(const simulator::Scenario& scenario) {
  return mean_requests_where(scenario, [](const auto&, const auto& stage) {
    return stage.action == Action::compute || blocks(stage);
  });
}

std::vector<Capacity> capacities_of(const Model& model) {
  using Kind = Capacity::Kind;
  const simulator::Scenario& scenario = model.scenario;
  const double busy_processors =
      mean_requests_where(scenario,
                          [](const auto&, const auto& stage) { return stage.action == Action::compute; }) +
      model.rate() * server_cpu_per_request.count();
  std::vector<Capacity> all{
      {Kind::cpu, 0, "cpu", busy_processors / scenario.processors},
      {Kind::threads, 0, "threads", mean_busy_workers(scenario) / scenario.max_threads}};
  for (std::size_t index = 0; index < scenario.resources.size(); ++index) {
    const double holders = mean_requests_where(scenario, [index](const auto&, const auto& stage) {
      return stage.action == Action::hold && stage.resource == index;
    });
    const simulator::Bottleneck& resource = scenario.resources[index];
    all.push_back({Kind::resource, index, resource.name, holders / resource.capacity});
  }
  for (std::size_t index = 0; index < scenario.routes.size(); ++index) {
    const simulator::Traffic& limited = scenario.routes[index];
    if (limited.max_concurrency == 0) continue;
    const double in_flight = mean_requests_where(
        scenario, [&limited](const auto& route, const auto&) { return &route == &limited; });
    all.push_back({Kind::route_limit, index, "max_concurrency " + model.routes[index].lane_name(),
                   in_flight / limited.max_concurrency});
  }
  std::ranges::stable_sort(all, std::greater(), &Capacity::use);
  return all;
}

simulator::Scenario without_limit(simulator::Scenario scenario, const Capacity& capacity) {
  constexpr int plenty = 1'000'000;
  switch (capacity.kind) {
    case Capacity::Kind::threads:
      scenario.min_threads = scenario.max_threads = ThreadPool::thread_ceiling;
      break;
    case Capacity::Kind::cpu: scenario.processors = ThreadPool::thread_ceiling; break;
    case Capacity::Kind::resource: scenario.resources[capacity.index].capacity = plenty; break;
    case Capacity::Kind::route_limit: scenario.routes[capacity.index].max_concurrency = 0; break;
  }
  return scenario;
}

}  // namespace poolwatch::plan
