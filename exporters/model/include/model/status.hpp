#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"

namespace poolwatch {
inline namespace model {

struct LaneStatus {
  std::string name{};
  std::int64_t queued = 0;
  WorkerStates workers{};
  std::uint64_t completed = 0;
};

struct ProcessStatus {
  Time start{};
  CpuTimes cpu{};
  std::optional<int> processors{};
  std::optional<double> cpu_percent{};
  std::optional<std::int64_t> resident_bytes{};
};

/// One source at one moment, as a terminal shows it. It is made from a snapshot, or read from a daemon's
/// /api/status. Its strings may hold control characters.
struct Status {
  std::string name{};
  SourceKind kind = SourceKind::pool;
  bool is_draining = false;
  Time time{};
  Diagnosis diagnosis{};

  std::optional<int> threads{};
  std::optional<WorkerStates> workers{};
  std::optional<std::int64_t> queued{};
  std::optional<Duration> oldest_queued_age{};
  std::optional<std::uint64_t> completed{};
  std::optional<double> completed_per_second{};
  std::optional<ProcessStatus> process{};
  std::optional<Duration> read_at{};  ///< As in Observation.
  std::vector<LaneStatus> lanes{};
};

Status status_of(const Snapshot& snapshot);

}  // namespace model
}  // namespace poolwatch
