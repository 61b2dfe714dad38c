#include "plan/model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/text.hpp"

namespace poolwatch::plan {
namespace {

using config::Step;
using simulator::Blocking;

// The time that a plan takes grows with both.
constexpr double most_requests_a_second = 20'000;
constexpr double most_steps_a_second = 200'000;
/// With less, it takes very many runs to see a p99.
constexpr double fewest_requests_a_second = 0.01;

[[noreturn]] void refuse(const config::RouteModel& route, std::string_view reason) {
  throw config::Error(fmt::format("{}: {}", route.options.origin, text::printable(reason)));
}

void check_size(const std::vector<config::RouteModel>& routes) {
  double requests = 0;
  double steps = 0;
  for (const config::RouteModel& route : routes) {
    requests += route.rate;
    steps += route.rate * static_cast<double>(route.steps.size());
    if (requests > most_requests_a_second || steps > most_steps_a_second) {
      refuse(route,
             fmt::format("with this route the model has {:.0f} requests and {:.0f} steps a second; plan "
                         "takes at most {} and {}. Give the rates of one process",
                         requests, steps, most_requests_a_second, most_steps_a_second));
    }
  }
  if (requests == 0) {
    refuse(routes.front(), "no route has a rate; give each its requests a second, as rate = 120");
  }
  if (requests < fewest_requests_a_second) {
    refuse(routes.front(), fmt::format("the rates must add up to at least {}", fewest_requests_a_second));
  }
}

simulator::Time time_of(const config::StepTime& time) { return {time.median, time.sigma()}; }

Blocking blocking_of(const Step& step, Policy policy) {
  // As in the daemon, only the .NET policies need a second worker to end a declared wait.
  if (step.wait == config::WaitStyle::declared && policy != Policy::adaptive) return Blocking::declared;
  if (step.wait == config::WaitStyle::await) return Blocking::await;
  return step.action == Step::Action::call ? Blocking::hidden : Blocking::sleep;
}

/// Adds the step's lock or permits if they are new.
std::size_t resource_of(const Step& step, const config::Service& service, simulator::Scenario& scenario) {
  const bool is_lock = step.action == Step::Action::lock;
  const std::string name = (is_lock ? "lock " : "permit ") + step.name;
  const auto found = std::ranges::find(scenario.resources, name, &simulator::Bottleneck::name);
  const auto index = static_cast<std::size_t>(found - scenario.resources.begin());
  if (index == scenario.resources.size()) {
    scenario.resources.push_back({.name = name, .capacity = is_lock ? 1 : service.permits.at(step.name)});
  }
  return index;
}

simulator::Stage stage_of(const Step& step, const config::RouteModel& route, const config::Service& service,
                          simulator::Scenario& scenario) {
  const Blocking blocking = blocking_of(step, scenario.policy);
  switch (step.action) {
    case Step::Action::compute: return simulator::compute(time_of(step.time));
    case Step::Action::sleep:
    case Step::Action::await: return simulator::pause(time_of(step.time), blocking);
    case Step::Action::lock:
    case Step::Action::permit:
      return simulator::hold(resource_of(step, service, scenario), time_of(step.time), blocking);
    case Step::Action::call: break;
  }
  const auto& latency = service.upstreams.at(step.name).latency;
  if (!latency) {
    refuse(route,
           fmt::format(R"(plan makes no call, so it needs the time that {0} takes; add latency = "40ms" )"
                       "or the like under [upstream.{0}]",
                       step.name));
  }
  return simulator::pause(time_of(*latency), blocking);
}

}  // namespace

double Model::rate() const {
  double total = 0;
  for (const simulator::Traffic& route : scenario.routes) total += route.rate;
  return total;
}

Model make_model(const config::Config& config, const std::string& file) {
  const config::Service& service = config.service;
  if (service.routes.empty()) {
    throw config::Error(text::printable(file) + ":1: there is no [[route]] with a rate to plan for");
  }
  check_size(service.routes);

  const Options pool = config::resolved(config.server.pool);
  Model model{.scenario = {.policy = pool.policy,
                           .processors = pool.processor_count,
                           .min_threads = pool.min_threads,
                           .max_threads = pool.max_threads}};
  for (const config::RouteModel& route : service.routes) {
    if (route.rate == 0) {
      model.routes_without_rate.push_back(route.lane_name());
      continue;
    }
    simulator::Traffic traffic{.rate = route.rate, .max_concurrency = route.options.max_concurrency};
    for (const Step& step : route.steps) {
      traffic.stages.push_back(
          simulator::with_chance(step.chance, stage_of(step, route, service, model.scenario)));
    }
    model.scenario.routes.push_back(std::move(traffic));
    model.routes.push_back(route);
  }
  return model;
}

}  // namespace poolwatch::plan
