#include "workloads/draws.hpp"

#include <algorithm>
#include <random>

namespace poolwatch::program {
namespace {

/// A small engine, since there may be thousands of workers.
std::minstd_rand& thread_engine() {
  thread_local std::minstd_rand engine(std::random_device{}());
  return engine;
}

}  // namespace

bool draw_chance(double chance) {
  return chance == 1 || std::bernoulli_distribution(chance)(thread_engine());
}

std::chrono::nanoseconds draw_time(const config::StepTime& time) {
  if (time.is_fixed()) return time.median;
  using Seconds = std::chrono::duration<double>;
  const double factor = std::lognormal_distribution(0.0, time.sigma())(thread_engine());
  return std::chrono::round<std::chrono::nanoseconds>(
      std::min<Seconds>(factor * time.median, config::StepTime::longest));
}

}  // namespace poolwatch::program
