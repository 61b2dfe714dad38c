#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "simulator/scenario.hpp"

namespace poolwatch::simulator {

/// Random numbers that are the same with every standard library, which its distributions are not.
class RandomNumbers {
 public:
  RandomNumbers(std::uint32_t seed, std::uint32_t stream) : state_(std::uint64_t{seed} << 32 | stream) {
    state_ = next();
  }

  /// Above 0 and below 1.
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }
  double exponential() { return -std::log(uniform()); }

  Duration draw(const Time& time) {
    if (time.sigma == 0) return time.median;
    const double radius = std::sqrt(2 * exponential());  // Box and Muller's method.
    const double normal = radius * std::cos(2 * std::numbers::pi * uniform());
    return bounded(time.median * std::exp(time.sigma * normal));
  }

  /// Cuts a time to a year, which is safe to add to the clock.
  static Duration bounded(std::chrono::duration<double> time) {
    constexpr std::chrono::duration<double> longest = std::chrono::days(365);
    return std::chrono::round<Duration>(time < longest ? time : longest);
  }

 private:
  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace poolwatch::simulator
