#include "levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace poolwatch::counters_file {
namespace {

/// A queue that holds work does not keep one length for this many ticks while the pool adds no thread: if
/// items finish, hill climbing varies the workers, and if none do, the starvation gate adds one.
constexpr int ticks_that_show_empty = 5;

/// The sums of the changes, less the lowest, where the sum before the first tick is 0.
std::vector<std::int64_t> above_lowest(const Ticks& ticks, Counter changes) {
  std::vector<std::int64_t> sums(ticks.size());
  std::int64_t sum = 0;
  std::int64_t lowest = 0;
  for (std::size_t tick = 0; tick < sums.size(); ++tick) {
    sum += std::llround(ticks.value(changes, tick).value_or(0));
    sums[tick] = sum;
    lowest = std::min(lowest, sum);
  }
  for (std::int64_t& each : sums) each -= lowest;
  return sums;
}

bool rests_at_lowest(const Ticks& ticks, const std::vector<std::int64_t>& lengths) {
  int in_a_row = 0;
  for (std::size_t tick = 0; tick < lengths.size() && in_a_row < ticks_that_show_empty; ++tick) {
    const bool rests = lengths[tick] == 0 && ticks.value(Counter::thread_change, tick).value_or(0) <= 0;
    in_a_row = rests ? in_a_row + 1 : 0;
  }
  return in_a_row == ticks_that_show_empty;
}

}  // namespace

QueueLengths lengths_from_changes(const Ticks& ticks, std::vector<std::string>& notes) {
  QueueLengths lengths{.by_tick = above_lowest(ticks, Counter::queue_change)};
  lengths.may_be_longer = !rests_at_lowest(ticks, lengths.by_tick);
  notes.push_back(
      fmt::format("The file has only the changes of the queue's length. {} To record the length itself, and "
                  "the thread count: "
                  "dotnet-counters collect --counters 'EventCounters\\System.Runtime'",
                  lengths.may_be_longer ? "It is never seen to rest empty, so each length is the least that "
                                          "it can have been, and nothing shows "
                                          "that the pool was ever healthy."
                                        : "It was taken to be empty where it rests at its lowest, as a pool "
                                          "stuck at its maximum also would."));
  return lengths;
}

std::string describe_thread_changes(const Ticks& ticks) {
  return fmt::format("The number of threads is not known. At its highest it was {} above its lowest.",
                     std::ranges::max(above_lowest(ticks, Counter::thread_change)));
}

}  // namespace poolwatch::counters_file
