#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "diagnosis/sample.hpp"
#include "model/latencies.hpp"
#include "model/point.hpp"

namespace poolwatch::diagnosis {

/// One point a second, for the last 15 minutes.
class History {
 public:
  static constexpr std::chrono::minutes length{15};

  /// Returns the sample as a point, with the latency of the last full second.
  Point add(const Sample& sample, Verdict verdict);
  /// The next sample does not follow on from the last.
  void interrupt() { busiest_.reset(); }
  void shift(std::chrono::seconds step);

  const std::deque<Point>& points() const { return points_; }

 private:
  void end_second(const Point& last, const Point& busiest);

  std::deque<Point> points_;
  std::optional<Point> busiest_;  // Of the second that is running.
  Latencies latencies_before_;
  std::optional<float> latency_p50_;
  std::optional<float> latency_p99_;
};

}  // namespace poolwatch::diagnosis
