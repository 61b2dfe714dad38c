#pragma once

#include <cstdint>
#include <optional>

#include "model/observation.hpp"
#include "model/verdict.hpp"

namespace poolwatch::inline model {

/// What a chart needs of a sample. Small, since thousands are kept.
struct Point {
  Time time{};
  std::optional<Duration> oldest_queued_age{};
  std::int64_t queued = 0;
  std::optional<int> threads{};
  std::optional<WorkerStates> workers{};
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
  std::optional<float> completed_per_second{};
  std::optional<float> cpu_percent{};
  std::optional<float> latency_p50{};  ///< Seconds.
  std::optional<float> latency_p99{};
  Verdict verdict{};
};

}  // namespace poolwatch::inline model
