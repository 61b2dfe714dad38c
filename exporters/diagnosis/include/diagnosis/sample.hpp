#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/observation.hpp"
#include "model/source_info.hpp"
#include "model/verdict.hpp"

namespace poolwatch::diagnosis {

/// What the user may set.
struct Thresholds {
  /// Work waits when the oldest queued item is older than this.
  Duration wait = std::chrono::milliseconds(100);
  /// An item is stuck when it has been blocked in one place for this long.
  Duration stuck = std::chrono::seconds(30);
};

/// How one source is judged.
struct Rules {
  SourceInfo source{};
  Thresholds thresholds{};

  /// Long enough to outvote a pause of the scheduler or a garbage collector, and to hold three samples.
  Duration vote_window() const {
    return std::max<Duration>(std::chrono::milliseconds(1500), 3 * source.period);
  }
  /// Rates need more samples than a majority does.
  Duration evidence_window() const { return 2 * vote_window(); }
};

/// The requests that one route refused in the last second.
struct Refusals {
  std::string lane{};
  std::uint64_t count = 0;
  double share = 0;  ///< Of those that arrived.
};

struct Sample {
  Time time{};
  Observation pool{};
  std::shared_ptr<const Stacks> stacks{};  ///< The latest capture, while there is a sign of trouble.

  // The tracker works these out.
  Duration weight{};                    ///< The time that it stands for in a vote.
  std::optional<double> cpu_percent{};  ///< Over the last second; 100 is all of the pool's processors.
  std::optional<double> completed_per_second{};
  /// The oldest queued item's age or, where the source does not know that, an estimate that errs low.
  Duration wait{};
  bool threads_were_refused = false;  ///< In the last few seconds.
  std::vector<Refusals> refusals{};   ///< Of each route that had any, most first.
  Verdict symptom{};
};

/// Oldest first, and of one incarnation.
using Samples = std::deque<Sample>;

}  // namespace poolwatch::diagnosis
