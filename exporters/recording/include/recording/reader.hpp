#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"

namespace SQLite {
class Database;
}

namespace poolwatch::recording {

/// Both ends are included.
struct Span {
  Time from{};
  Time to = Time::max();

  bool holds(Time time) const { return from <= time && time <= to; }
};

/// A recording as it was when this was made, with or without a daemon that writes it. It changes nothing.
/// Members wait for the disk, and throw DamagedFile, or another exception if the disk fails.
class Reader {
 public:
  /// Throws UnusableFolder too.
  explicit Reader(const std::filesystem::path& folder);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// The one with the latest samples first.
  std::vector<SourceInfo> sources() const;
  /// The name of the source that had this episode.
  std::optional<std::string> source_of(std::uint64_t episode) const;

  // For a source that is not in the recording, these give nothing.

  /// From its first sample to its last one that is not after `until`.
  std::optional<Span> extent(const std::string& source, Time until = Time::max()) const;
  /// The shortest step at which samples of that time are still kept.
  std::chrono::seconds finest_step(const std::string& source, Time time) const;
  /// Points from which thinned() gives the span's history at that step. The first may begin before the span.
  std::deque<Point> points(const std::string& source, Span span, std::chrono::seconds step) const;
  /// Those that reach into the span, without points and stacks: the newest 100, and the longest of the rest.
  std::deque<Episode> episodes(const std::string& source, Span span, int most) const;
  /// With its points and stacks, if they are still kept.
  std::optional<Episode> episode(const std::string& source, std::uint64_t id) const;
  /// The newest in the span, oldest first.
  std::deque<Change> changes(const std::string& source, Span span, int most) const;

 private:
  std::int64_t id_of(const std::string& source) const;

  bool is_being_written_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace poolwatch::recording
