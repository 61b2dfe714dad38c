#include "levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace poolwatch::counters_file {
namespace {

/// A queue that holds work does not keep one length for this many ticks while the pool adds no thread: if
/// items finish, hill climbing varies the workers, and if none do, the starvation gate adds one.
constexpr int ticks_that_show_empty = 5;

/// The ticks from `first` up to `end`, with no gap between them.
struct TickRun {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// Changes may be missing in a gap, so a sum must not go on across one.
std::vector<TickRun> runs_between_gaps(const Ticks& ticks) {
  std::vector<TickRun> runs;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    if (tick == 0 || ticks.time(tick) - ticks.time(tick - 1) > ticks.interval()) runs.push_back({tick});
    runs.back().end = tick + 1;
  }
  return runs;
}

/// For each tick, the sum of its run's changes so far, less that run's lowest sum. A run begins at 0.
std::vector<std::int64_t> above_lowest(const Ticks& ticks, Counter changes) {
  std::vector<std::int64_t> sums(ticks.size());
  for (const TickRun& run : runs_between_gaps(ticks)) {
    std::int64_t sum = 0;
    std::int64_t lowest = 0;
    for (std::size_t tick = run.first; tick < run.end; ++tick) {
      sum += std::llround(ticks.value(changes, tick).value_or(0));
      sums[tick] = sum;
      lowest = std::min(lowest, sum);
    }
    for (std::size_t tick = run.first; tick < run.end; ++tick) sums[tick] -= lowest;
  }
  return sums;
}

bool rests_at_lowest(const Ticks& ticks, const TickRun& run, const std::vector<std::int64_t>& lengths) {
  int in_a_row = 0;
  for (std::size_t tick = run.first; tick < run.end && in_a_row < ticks_that_show_empty; ++tick) {
    const bool rests = lengths[tick] == 0 && ticks.value(Counter::thread_change, tick).value_or(0) <= 0;
    in_a_row = rests ? in_a_row + 1 : 0;
  }
  return in_a_row == ticks_that_show_empty;
}

}  // namespace

QueueLengths lengths_from_changes(const Ticks& ticks, std::vector<std::string>& notes) {
  QueueLengths lengths{.by_tick = above_lowest(ticks, Counter::queue_change)};
  for (const TickRun& run : runs_between_gaps(ticks)) {
    if (!rests_at_lowest(ticks, run, lengths.by_tick)) lengths.may_be_longer = true;
  }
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
