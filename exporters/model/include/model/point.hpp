#pragma once

#include <cstdint>
#include <optional>

#include "model/observation.hpp"
#include "model/verdict.hpp"

namespace poolwatch {
inline namespace model {

/// What a chart needs of a sample. It is small, since thousands are kept. Each figure has a row in the table
/// of series.cpp.
struct Point {
  Time time{};
  std::optional<Duration> oldest_queued_age{};
  std::optional<std::int64_t> queued{};
  std::optional<int> threads{};
  std::optional<WorkerStates> workers{};
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
  std::optional<float> completed_per_second{};
  std::optional<float> cpu_percent{};
  std::optional<float> latency_p50{};  ///< Seconds.
  std::optional<float> latency_p99{};
  /// The share of time for which the garbage collector paused the process.
  std::optional<float> gc_pause_percent{};
  Verdict verdict{};
};

}  // namespace model
}  // namespace poolwatch
