#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/blocked_time.hpp"
#include "model/changes.hpp"
#include "model/episode.hpp"
#include "model/identity.hpp"
#include "model/source_info.hpp"

namespace poolwatch {
inline namespace model {

/// What the samples say of the present.
struct Findings {
  Time time{};
  Diagnosis diagnosis{};
  /// Whether the source has been watched for as long as a vote takes, or has failed.
  bool is_settled = false;
  std::optional<WorkerStates> workers{};  ///< As the source or, failing that, its stacks tell.
  std::optional<double> cpu_percent{};
  std::optional<double> completed_per_second{};
  std::vector<double> completed_per_second_by_lane{};
  std::deque<Adjustment> adjustments{};
  EpisodeTotals episodes{};
  std::uint64_t pauses = 0;
  std::vector<BlockedAtSite> blocked_time{};
};

/// One source as it is now.
struct Snapshot {
  SourceInfo source{};
  std::optional<Observation> pool{};  ///< Absent while the source does not answer.
  Findings findings{};
  /// Why `pool` is absent, in words for the user. Nothing while the first answer is still awaited.
  std::optional<std::string> failure{};
  Identity identity{};
};

/// What the samples say of the past. Each list is oldest first.
struct Timeline {
  Time time{};  ///< Of the last sample.
  std::deque<Point> history{};
  std::deque<Episode> episodes{};
  std::deque<Change> changes{};
  std::chrono::seconds step{1};  ///< Between the points of the history.
};

/// An episode, with what was done to its source meanwhile.
struct EpisodeStory {
  SourceInfo source{};
  Episode episode{};
  std::deque<Change> changes{};
};

/// A source in the recording, which may have gone since.
struct RecordedSource {
  SourceInfo source{};
  Time last_sampled{};
};

/// What a post-mortem shows: an episode in its surroundings, or a stretch of time.
struct Report {
  Time generated{};
  SourceInfo source{};
  std::optional<EpisodeStory> story{};
  Timeline stretch{};
};

}  // namespace model
}  // namespace poolwatch
