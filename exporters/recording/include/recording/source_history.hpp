#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "recording/reader.hpp"

namespace poolwatch::recording {

/// what() says which source or episode, for the user.
class NotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// All that is known of one source's past: what its sampler has in memory, and before that the recording.
/// Either may be missing. Members throw what a Reader does.
class SourceHistory {
 public:
  /// Of a source that is being watched. `recording` may be null, and outlives this.
  SourceHistory(SourceInfo source, Timeline memory, const Reader* recording);
  /// Of the source in the recording that has this name; with none, this episode; with neither, the latest
  /// samples. Throws NotFound.
  static SourceHistory recorded(const Reader& recording, const std::optional<std::string>& name,
                                std::optional<std::uint64_t> episode);

  /// With at most `most_points` points, 500 episodes and 500 changes.
  Timeline stretch(Span span) const;
  /// The last 100, with their points.
  std::deque<Episode> last_episodes() const;
  /// Throws NotFound.
  EpisodeStory story(std::uint64_t id) const;
  /// Of the episode if one is given, and else of the span. Throws NotFound.
  Report report(std::optional<std::uint64_t> episode, Span span) const;

 private:
  std::optional<Span> extent(Span span) const;
  std::optional<Episode> find(std::uint64_t id) const;
  std::deque<Episode> episodes(Span span, int most) const;
  std::deque<Change> changes(Span span) const;

  SourceInfo source_;
  Timeline memory_;
  const Reader* recording_;
};

/// The 100 that were sampled last, the latest first.
std::vector<RecordedSource> latest_sources(const Reader& recording);

}  // namespace poolwatch::recording
