#pragma once

#include <algorithm>

#include "poolwatch/thread_pool.hpp"

namespace poolwatch::testing {

inline LaneStats stats_of(const ThreadPool& pool, const Lane& lane) {
  const Stats stats = pool.stats();
  return *std::ranges::find(stats.lanes, lane.name(), &LaneStats::name);
}

}  // namespace poolwatch::testing
