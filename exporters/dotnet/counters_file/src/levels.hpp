#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ticks.hpp"

namespace poolwatch::counters_file {

struct QueueLengths {
  std::vector<std::int64_t> by_tick{};
  std::vector<std::string_view> doubts{};  ///< By tick: why the queue may have been longer. Mostly empty.
};

/// For a file that has only the change of the queue's length in each tick. Adds to `notes` what that leaves
/// open.
///
/// The length before the first tick is unknown. But no length is below zero, so the running sum less its
/// lowest value is the least that the length can have been. It is the true length if the queue was ever
/// empty.
QueueLengths lengths_from_changes(const Ticks& ticks, std::vector<std::string>& notes);

/// For a file that has only the change of the thread count. A pool is seldom empty, so the count stays
/// unknown.
std::string describe_thread_changes(const Ticks& ticks);

}  // namespace poolwatch::counters_file
