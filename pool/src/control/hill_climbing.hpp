#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "control/census.hpp"

namespace poolwatch::control {

/// .NET's throughput controller. It adds a small square wave to the goal and looks for the same frequency
/// in the throughput. If throughput follows the wave, the level under the wave rises; otherwise it sinks.
class HillClimbing {
 public:
  struct Measurement {
    int goal = 1;  ///< The goal that was in force.
    Duration elapsed{};
    std::uint64_t completions = 0;  ///< At least one.
    int cpu_percent = 0;
    int floor = 1;  ///< Bounds of the new goal.
    int ceiling = 1;
  };

  explicit HillClimbing(std::uint32_t seed);

  /// How long the next measurement should last.
  Duration interval() const { return interval_; }

  Decision update(const Measurement& measurement);

  /// Another mechanism has moved the goal: the level moves with it, and the history stays.
  void follow(const Decision& decision);

 private:
  /// What the history says of adding threads.
  struct Slope {
    double gain = 0;        ///< Relative throughput for each relative thread, less the cost of threads.
    double confidence = 0;  ///< 1 or more when the wave stands clear of the noise.
    Reason reason = Reason::warmup;
  };

  void record(double throughput, int goal);
  Slope estimate_slope();
  int next_goal(const Measurement& measurement, double move);
  void draw_interval();

  std::mt19937 random_;
  Duration drawn_interval_{};  ///< Random, so that the wave cannot fall in step with a periodic load.
  Duration interval_{};

  double level_ = 0;
  int known_goal_ = 0;
  double average_noise_ = 0;

  Duration elapsed_{};  ///< With `completions_`: measurements that are still too small to trust.
  std::uint64_t completions_ = 0;

  std::size_t samples_ = 0;
  std::vector<double> throughputs_;  ///< With `goals_`: the latest samples, oldest first.
  std::vector<double> goals_;
};

}  // namespace poolwatch::control
