#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

/// The first and the last of the recent samples that show a verdict, and the lane to blame.
struct Evidence {
  const Sample& first;
  const Sample& last;
  std::size_t lane_index = 0;

  const LaneStats& lane() const { return last.pool.lanes[lane_index]; }
  /// A lane that is younger than the first sample shows no change.
  const LaneStats& lane_at_first() const {
    return lane_index < first.pool.lanes.size() ? first.pool.lanes[lane_index] : lane();
  }
};

struct Advice {
  std::string text{};
  std::optional<std::int64_t> threads_needed{};
};

/// For any verdict but `healthy`.
Advice advise(const Evidence& evidence, Verdict verdict);

/// Whether the limit in force is the user's, not one that the pool discovered.
inline bool is_limit_set(const LaneStats& lane) { return lane.limit == lane.max_concurrency; }

}  // namespace poolwatch::exporters
