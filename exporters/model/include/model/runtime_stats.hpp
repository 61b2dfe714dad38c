#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/time.hpp"

/// What a managed runtime tells beyond its pool.
namespace poolwatch {
inline namespace model {

/// The garbage collector. Totals count from the start of the watching.
struct GcStats {
  /// The share of the last few seconds in which it held every thread still.
  std::optional<double> pause_percent{};
  std::optional<Duration> longest_pause{};  ///< In those seconds.
  std::optional<Duration> paused{};         ///< Total.
  /// Totals, by the oldest generation that was collected.
  std::optional<std::array<std::uint64_t, 3>> collections{};
  /// After the last collection: generations 0, 1 and 2, large objects, and pinned objects.
  std::optional<std::array<std::int64_t, 5>> generation_bytes{};
};

/// The requests of one route since its meters were switched on. They leave out the wait for a worker.
struct RouteObservation {
  std::string route{};          ///< The template.
  std::optional<int> active{};  ///< Begun and not finished.
  std::uint64_t finished = 0;   ///< Total.
  Duration handler_time{};      ///< Total, of those that finished.
  // Of the last reading.
  std::optional<double> finished_per_second{};
  std::optional<Duration> handler_p50{};
  std::optional<Duration> handler_p99{};
  /// Whether so many stay for so long that they are worth a word.
  bool piles_up = false;
};

}  // namespace model
}  // namespace poolwatch
