#include "control/hill_climbing.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <span>

namespace poolwatch::control {
namespace {

// .NET's defaults.
constexpr std::size_t wave_period = 4;  // In samples.
constexpr std::size_t history_size = 8 * wave_period;
constexpr int max_wave_height = 20;
constexpr double thread_cost =
    0.15;  // An added thread must give this share of the mean throughput of a thread.
constexpr double wanted_signal_to_noise = 3;
constexpr double max_move_per_second = 4;
constexpr double max_move_per_sample = 20;
constexpr double noise_smoothing = 0.01;
constexpr double max_sample_error = 0.15;
constexpr int saturated_cpu_percent = 95;
constexpr std::chrono::milliseconds shortest_interval{10};
constexpr std::chrono::milliseconds longest_interval{200};

/// The Fourier component that makes `cycles` turns over the series, as a share of the series' mean.
std::complex<double> relative_wave(std::span<const double> series, std::size_t cycles) {
  const auto size = static_cast<double>(series.size());
  const double mean = std::reduce(series.begin(), series.end()) / size;
  const auto turn = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(cycles) / size);
  std::complex<double> sum;
  // Whole cycles cancel the mean anyway. Taking it out first makes a flat series give exactly zero.
  for (const double value : series) sum = sum * turn + (value - mean);
  return sum / size / mean;
}

}  // namespace

HillClimbing::HillClimbing(std::uint32_t seed) : random_(seed) { draw_interval(); }

void HillClimbing::follow(const Decision& decision) {
  if (decision.goal == known_goal_) return;
  level_ += decision.goal - known_goal_;
  known_goal_ = decision.goal;
  if (decision.reason != Reason::cooperative_blocking) draw_interval();
}

Decision HillClimbing::update(const Measurement& measurement) {
  follow({measurement.goal, Reason::initializing});
  elapsed_ += measurement.elapsed;
  completions_ += measurement.completions;

  // Every other worker is partway through an item, so the count may be off by that many.
  const double error = (measurement.goal - 1) / static_cast<double>(completions_);
  if (samples_ > 0 && error >= max_sample_error) {
    interval_ = shortest_interval;
    return {measurement.goal};
  }
  const double seconds = std::chrono::duration<double>(elapsed_).count();
  record(static_cast<double>(completions_) / seconds, measurement.goal);
  elapsed_ = {};
  completions_ = 0;

  const Slope slope = estimate_slope();
  const double pull = std::clamp(slope.gain, -1.0, 1.0) * std::min(slope.confidence, 1.0);
  // Squaring it gives large moves far from the optimum, and small ones near it.
  const double move = std::min(pull * std::abs(pull) * max_move_per_second * seconds, max_move_per_sample);
  const bool vetoed = move > 0 && measurement.cpu_percent > saturated_cpu_percent;
  const int goal = next_goal(measurement, vetoed ? 0 : move);
  if (goal != known_goal_) draw_interval();
  known_goal_ = goal;

  interval_ = drawn_interval_;
  if (slope.gain < 0 && goal == measurement.floor) {
    // More threads hurt and fewer are not allowed, so the wave stays low for up to ten times as long.
    interval_ = std::chrono::round<std::chrono::milliseconds>(interval_ * 10 * std::min(-slope.gain, 1.0));
  }
  return {goal, slope.reason};
}

void HillClimbing::record(double throughput, int goal) {
  if (++samples_ > history_size) {
    throughputs_.erase(throughputs_.begin());
    goals_.erase(goals_.begin());
  }
  throughputs_.push_back(throughput);
  goals_.push_back(goal);
}

HillClimbing::Slope HillClimbing::estimate_slope() {
  const std::size_t cycles = std::min(samples_ - 1, history_size) / wave_period;
  if (cycles < 2) return {};
  const auto throughputs = std::span(throughputs_).last(cycles * wave_period);
  const auto goals = std::span(goals_).last(cycles * wave_period);

  // The two neighbouring frequencies show how much of the wave in the throughput is chance.
  const double noise = std::max(std::abs(relative_wave(throughputs, cycles + 1)),
                                std::abs(relative_wave(throughputs, cycles - 1)));
  average_noise_ = average_noise_ == 0 ? noise : std::lerp(average_noise_, noise, noise_smoothing);

  const auto goal_wave = relative_wave(goals, cycles);
  if (std::abs(goal_wave) == 0) return {.reason = Reason::stabilizing};
  const double worst_noise = std::max(average_noise_, noise);
  return {.gain = (relative_wave(throughputs, cycles) / goal_wave).real() - thread_cost,
          .confidence = worst_noise > 0 ? std::abs(goal_wave) / worst_noise / wanted_signal_to_noise : 1,
          .reason = Reason::climbing_move};
}

int HillClimbing::next_goal(const Measurement& measurement, double move) {
  level_ += move;
  const double height_over_noise = std::round(2 * level_ * average_noise_ * wanted_signal_to_noise);
  const double height = std::clamp<double>(height_over_noise, 1, max_wave_height);
  level_ = std::max<double>(measurement.floor, std::min(measurement.ceiling - height, level_));
  const bool is_wave_high = samples_ % wave_period >= wave_period / 2;
  return std::min(static_cast<int>(is_wave_high ? level_ + height : level_), measurement.ceiling);
}

void HillClimbing::draw_interval() {
  std::uniform_int_distribution milliseconds(shortest_interval.count(), longest_interval.count());
  drawn_interval_ = std::chrono::milliseconds(milliseconds(random_));
}

}  // namespace poolwatch::control
