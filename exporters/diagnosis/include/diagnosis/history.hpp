#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

/// What a chart needs of a sample. Small, since thousands are kept.
struct Point {
  Time time{};
  Duration oldest_queued_age{};
  std::int64_t queued = 0;
  int running = 0;
  int blocked = 0;
  int idle = 0;
  int min_threads = 0;
  int max_threads = 0;
  float completed_per_second = 0;
  float cpu_percent = 0;
  std::optional<float> latency_p50{};  ///< Seconds.
  std::optional<float> latency_p99{};
  Verdict verdict{};
};

/// One point a second, for the last 15 minutes.
class History {
 public:
  static constexpr std::chrono::minutes length{15};

  /// Returns the sample as a point, with the latency of the last full second.
  Point add(const Sample& sample, Verdict verdict);

  const std::deque<Point>& points() const { return points_; }

 private:
  void end_second(const Point& last);

  std::deque<Point> points_;
  std::optional<Point> busiest_;  // Of the second that is running.
  RequestDurations requests_before_;
  std::optional<float> latency_p50_;
  std::optional<float> latency_p99_;
};

}  // namespace poolwatch::exporters
