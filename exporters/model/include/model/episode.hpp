#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/point.hpp"

namespace poolwatch {
inline namespace model {

struct Peaks {
  std::optional<int> threads{};
  std::optional<int> blocked{};
  std::optional<std::int64_t> queued{};
  std::optional<Duration> oldest_queued_age{};
  std::optional<double> cpu_percent{};
};

/// What went on beside the pool at one moment.
struct Circumstances {
  std::optional<GcStats> gc{};
  std::vector<RouteObservation> routes{};        ///< The busiest few.
  std::vector<ResourceObservation> resources{};  ///< The few with the most waiters.
};

/// A spell in which work waited or was stuck.
struct Episode {
  std::uint64_t id = 0;
  Time start{};  ///< When the first item that waited was queued.
  Time end{};    ///< The last sample in which work waited.
  bool ongoing = true;
  bool cut_off = false;                    ///< The samples ended before it did.
  Diagnosis diagnosis{};                   ///< Of its commonest symptom, at its worst moment.
  std::shared_ptr<const Stacks> stacks{};  ///< Of that moment; null if none were captured.
  Peaks peaks{};
  std::vector<Point> points{};
  Circumstances circumstances{};  ///< At the moment of the diagnosis.
};

struct EpisodeTotals {
  ByVerdict<std::uint64_t> count{};
  ByVerdict<Duration> time{};
};

}  // namespace model
}  // namespace poolwatch
