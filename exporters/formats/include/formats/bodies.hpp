#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "model/ending.hpp"

/// The JSON bodies of the admin port's answers, as docs/admin-api.md gives them.
namespace poolwatch::formats {

struct RecordingStatus {
  Duration retention{};
  std::string error{};  ///< Why nothing is being written; empty if all is well.
};

/// What a status says of the admin port that serves it.
struct PortStatus {
  bool token_required = false;  ///< Whether PUT /api/limits needs a bearer token.
  bool is_draining = false;
  std::optional<RecordingStatus> recording{};
  ReliefMode relief_mode = ReliefMode::never;
};

std::string status_body(const Snapshot& snapshot, const PortStatus& port = {});
std::string sources_body(std::span<const Snapshot> snapshots, std::span<const Ending> endings = {});
std::string relief_body(const std::optional<Relief>& relief);
std::string stacks_body(const Stacks& stacks);

/// Only the samples whose `time_ms` is above `since_ms`.
std::string history_body(Timeline timeline, std::int64_t since_ms = 0);
std::string stretch_body(const Timeline& stretch);
std::string episodes_body(const std::deque<Episode>& episodes);
std::string episode_body(const EpisodeStory& story);
std::string recorded_body(std::span<const RecordedSource> sources);
/// The table of series, grouped by chart, as the dashboard's series.d.ts declares it.
std::string charts_body();
/// The data of a report file.
std::string report_body(const Report& report);

}  // namespace poolwatch::formats
