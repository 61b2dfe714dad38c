#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "simulator/simulator.hpp"

namespace poolwatch::simulator::adaptive_tests {

using namespace std::chrono_literals;

constexpr std::size_t loaded = 0, bystander = 1, other = 2;

inline double ms(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

/// A wait that could be a queue, for all that the pool can tell.
inline Stage call(Duration time, double sigma = 0) { return pause({time, sigma}, Blocking::hidden); }

inline Traffic evenly(double rate, std::vector<Stage> stages) {
  return {.stages = std::move(stages), .rate = rate, .is_even = true};
}
inline Traffic randomly(double rate, std::vector<Stage> stages) {
  return {.stages = std::move(stages), .rate = rate};
}

/// Two processors, with a little traffic on `bystander`.
inline Scenario scenario(Traffic load, std::vector<Bottleneck> resources = {}, std::uint32_t seed = 1) {
  return {.seed = seed,
          .resources = std::move(resources),
          .routes = {std::move(load), evenly(20, {compute({100us})}), {}}};
}

/// What finished in a stretch of time.
class Stretch {
 public:
  Stretch(Simulator& pool, Duration length) : finished_(pool.run_for(length)), length_(length) {}

  double per_second(std::size_t route = loaded) const {
    return 1000.0 * static_cast<double>(std::ranges::count(finished_, route, &Latency::route)) / ms(length_);
  }

  double percentile(std::size_t percent, std::size_t route = loaded) const {
    std::vector<Duration> taken;
    for (const Latency& latency : finished_) {
      if (latency.route == route) taken.push_back(latency.taken);
    }
    std::ranges::sort(taken);
    return ms(taken.at(taken.size() * percent / 100));
  }
  double p99(std::size_t route = loaded) const { return percentile(99, route); }

 private:
  std::vector<Latency> finished_;
  Duration length_;
};

inline int peak_threads(const Simulator& pool) { return pool.snapshot().peak_threads; }
inline int limit_of(const Simulator& pool, std::size_t route = loaded) {
  return pool.snapshot().routes[route].limit;
}

}  // namespace poolwatch::simulator::adaptive_tests
