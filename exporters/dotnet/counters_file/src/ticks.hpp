#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "columns.hpp"
#include "timestamps.hpp"

namespace poolwatch::counters_file {

/// The counters side by side, with a row for each reading of the queue.
///
/// A file's times cannot be used as they are. They are cut to seconds or minutes, the rows of one tick may
/// fall on both sides of a second, and the clock may be set. But the runtime keeps its interval. So each
/// counter's rows are laid one interval apart, except where the written times show a gap, and the counters
/// are then joined by those times.
class Ticks {
 public:
  /// Adds to `notes` what it assumed about the times. Throws std::runtime_error.
  Ticks(const Columns& columns, Counter queue, std::vector<std::string>& notes);

  std::size_t size() const { return times_.size(); }
  Milliseconds interval() const { return interval_; }
  Instant time(std::size_t tick) const { return times_[tick]; }
  /// After a process has stood still, its runtime makes up for the missed ticks at once. Such a tick covers
  /// no time, so its queue and its lack of completions prove nothing.
  bool is_catch_up(std::size_t tick) const;
  /// Nothing if the file has no row of the counter for this tick.
  std::optional<double> value(Counter counter, std::size_t tick) const;

 private:
  Milliseconds interval_{};
  std::vector<Instant> times_;
  std::vector<bool> follows_at_once_;  ///< Whether it is written with nearly the time of the tick before it.
  std::array<std::vector<double>, counter_count> values_;  ///< NaN for none. Empty if the file has no row.
};

}  // namespace poolwatch::counters_file
