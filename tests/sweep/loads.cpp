#include "loads.hpp"

#include <array>
#include <cmath>
#include <random>

namespace sweep {

using namespace std::chrono_literals;

class Chooser {
 public:
  explicit Chooser(std::uint32_t seed) : random_(seed) {}

  /// Evenly on a logarithmic scale.
  double between(double low, double high) { return low * std::pow(high / low, share()); }
  int count(int low, int high) { return static_cast<int>(between(low, high + 1)); }
  bool flip() { return share() < 0.5; }

  /// Half of them are constant.
  Time time(Duration low, Duration high) {
    const Duration median = std::chrono::round<Duration>(low * between(1, 1.0 * high / low));
    return {median, flip() ? 0 : between(0.2, 1)};
  }

  Blocking blocking() {
    constexpr std::array ways{Blocking::sleep, Blocking::hidden, Blocking::hidden, Blocking::declared};
    return ways[random_() % ways.size()];
  }

 private:
  double share() { return static_cast<double>(random_()) / 0x1p32; }

  std::mt19937 random_;
};

namespace {

/// What any request costs.
const Stage handling = compute({20us});

double mean(Time time) {
  return std::chrono::duration<double>(time.median).count() * std::exp(time.sigma * time.sigma / 2);
}

Time times(double factor, Time time) {
  return {std::chrono::round<Duration>(time.median * factor), time.sigma};
}

/// So many workers asleep on average, at no more than 3,000 requests a second.
Traffic waiting(Time time, Blocking blocking, double workers) {
  return {.stages = {handling, pause(time, blocking)}, .rate = std::min(workers / mean(time), 3000.0)};
}

void spread_over(Load& load, int routes, Traffic traffic) {
  traffic.rate /= routes;
  load.scenario.routes.insert(load.scenario.routes.end(), routes, traffic);
}

void add_bystander(Load& load, Chooser& choose) {
  const Time time{choose.time(10ms, 200ms).median};
  load.scenario.routes.push_back({.stages = {handling, pause(time, choose.blocking())}, .rate = 50});
}

void steady(Load& load, Chooser& choose) {
  const Time time = choose.time(2ms, 1s);
  const Blocking blocking = choose.blocking();
  load.scenario.routes = {waiting(time, blocking, choose.between(5, 500))};
}

void step_up(Load& load, Chooser& choose) {
  steady(load, choose);
  load.changes = {{4s, 0, load.scenario.routes[0]}};
  load.scenario.routes[0].rate /= choose.between(3, 50);
}

void bursts(Load& load, Chooser& choose) {
  const Time time = choose.time(20ms, 500ms);
  const Traffic background = waiting(time, choose.blocking(), 10);
  load.scenario.routes = {background};
  for (Duration at = 2s; at < 10s; at += 2s)
    load.changes.push_back({at, 0, background, choose.count(50, 400)});
}

void cold_cache(Load& load, Chooser& choose) {
  const Time miss = choose.time(100ms, 1s);
  const Blocking blocking = choose.blocking();
  const Stage hit = choose.flip() ? pause({1ms}, blocking) : compute({500us});
  const double rate = choose.between(50, 400) / mean(miss);
  const auto missing = [&](double chance) {
    return Traffic{.stages = {handling, hit, with_chance(chance, pause(miss, blocking))}, .rate = rate};
  };
  load.scenario.routes = {missing(0.02)};
  load.changes = {{4s, 0, missing(choose.between(0.3, 0.95))}};
}

void heavy_tail(Load& load, Chooser& choose) {
  const Time time{choose.time(2ms, 50ms).median, choose.between(1.2, 2)};
  const Blocking blocking = choose.blocking();
  Traffic traffic = waiting(time, blocking, choose.between(20, 300));
  load.scenario.routes = {{.stages = traffic.stages, .rate = traffic.rate / 2}};
  traffic.rate /= 2;
  spread_over(load, choose.count(1, 100), traffic);
}

void slow_replica(Load& load, Chooser& choose) {
  const Time time = choose.time(5ms, 50ms);
  const Blocking blocking = choose.blocking();
  Traffic traffic = waiting(time, blocking, choose.between(3, 20));
  load.scenario.routes = {traffic};
  traffic.stages.push_back(with_chance(1.0 / 3, pause(times(choose.between(10, 60), time), blocking)));
  load.changes = {{4s, 0, traffic}};
}

/// At a stroke, or over three seconds. It still serves any number at once.
void slowdown(Load& load, Chooser& choose) {
  const Time time = choose.time(5ms, 50ms);
  const Blocking blocking = choose.blocking();
  Traffic traffic = waiting(time, blocking, choose.between(3, 15));
  load.scenario.routes = {traffic};
  const double factor = choose.between(3, 30);
  const int steps = choose.flip() ? 1 : 30;
  for (int step = 1; step <= steps; ++step) {
    traffic.stages.back().time = times(1 + (factor - 1) * step / steps, time);
    load.changes.push_back({3s + step * 100ms, 0, traffic});
  }
}

Traffic computing_and_waiting(const Load& load, Chooser& choose, double use) {
  const Time cpu{choose.time(4ms, 20ms).median, choose.flip() ? 0 : 0.5};
  const Time time{times(choose.between(1, 6), cpu).median, choose.flip() ? 0 : 0.5};
  const Stage wait = pause(time, choose.blocking());
  const Stage half = compute(times(0.5, cpu));
  const std::array<std::vector<Stage>, 3> orders{
      {{wait, compute(cpu)}, {compute(cpu), wait}, {half, wait, half}}};
  return {.stages = orders[choose.count(4, 6) - 4], .rate = use * load.scenario.processors / mean(cpu)};
}

void cpu_and_wait(Load& load, Chooser& choose) {
  load.scenario.routes = {computing_and_waiting(load, choose, choose.between(0.5, 0.85))};
}

void cpu_overload(Load& load, Chooser& choose) {
  add_bystander(load, choose);
  const Traffic traffic = computing_and_waiting(load, choose, choose.between(1.2, 2));
  spread_over(load, choose.flip() ? 1 : choose.count(2, 100), traffic);
  load.length = 8s;
}

Traffic overloading(Load& load, Chooser& choose, const Bottleneck& resource, Time time) {
  add_bystander(load, choose);
  load.scenario.resources = {resource};
  Traffic traffic{.stages = {handling, hold(0, time, choose.flip() ? Blocking::sleep : Blocking::hidden)},
                  .rate = choose.between(1.3, 3) * resource.capacity / mean(time)};
  if (choose.flip()) traffic.stages.insert(traffic.stages.begin(), pause({time.median}, choose.blocking()));
  load.length = 20s;
  return traffic;
}

void shared_lock(Load& load, Chooser& choose) {
  const Traffic traffic = overloading(load, choose, {.is_mutex = true}, choose.time(2ms, 50ms));
  spread_over(load, choose.flip() ? 1 : choose.count(2, 200), traffic);
}

void shared_permits(Load& load, Chooser& choose) {
  const Bottleneck permits{.capacity = choose.count(2, 30)};
  const Traffic traffic = overloading(load, choose, permits, choose.time(30ms, 150ms));
  spread_over(load, choose.flip() ? 1 : choose.count(2, 200), traffic);
}

constexpr std::array all_kinds{
    Kind{"steady", steady},
    Kind{"step_up", step_up},
    Kind{"bursts", bursts},
    Kind{"cold_cache", cold_cache},
    Kind{"heavy_tail", heavy_tail},
    Kind{"slow_replica", slow_replica},
    Kind{"slowdown", slowdown},
    Kind{"cpu_and_wait", cpu_and_wait},
    Kind{"cpu_overload", cpu_overload},
    Kind{"shared_lock", shared_lock},
    Kind{"shared_permits", shared_permits},
};

}  // namespace

Load Kind::make(int processors, std::uint32_t seed) const {
  Load load{.scenario = {.processors = processors, .seed = seed}};
  Chooser choose(seed * 1000 + static_cast<std::uint32_t>(processors));
  fill(load, choose);
  return load;
}

std::span<const Kind> kinds() { return all_kinds; }

}  // namespace sweep
