#include "levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace poolwatch::counters_file {
namespace {

using namespace std::chrono_literals;

/// A queue that holds work does not keep one length for this many ticks while items finish and the pool adds
/// no thread, since hill climbing varies the workers.
constexpr std::size_t ticks_that_show_empty = 5;

/// The ticks from `first` up to `end`, whose changes make one sum.
struct TickRun {
  std::size_t first = 0;
  std::size_t end = 0;
  bool may_hide_backlog = false;  ///< The run before it ended with a queue that is never seen to drain.
};

/// The running sums of the changes from 0, and the lowest that the counter is known to have been.
struct Sums {
  std::vector<std::int64_t> by_tick{};
  std::int64_t lowest = 0;
};

Sums sum_up(const Ticks& ticks, Counter changes, const TickRun& run) {
  Sums sums;
  std::int64_t sum = 0;
  for (std::size_t tick = run.first; tick < run.end; ++tick) {
    sum += std::llround(ticks.value(changes, tick).value_or(0));
    sums.by_tick.push_back(sum);
    sums.lowest = std::min(sums.lowest, sum);
  }
  return sums;
}

bool completes_work(const Ticks& ticks, std::size_t tick) {
  return ticks.value(Counter::completed, tick) > 0;
}

/// A pool that completes nothing may be hung behind any queue, so its rest proves nothing.
bool rests_at_lowest(const Ticks& ticks, const TickRun& run, const Sums& queue) {
  std::size_t in_a_row = 0;
  bool has_completed = false;
  for (std::size_t tick = run.first; tick < run.end; ++tick) {
    const bool rests = queue.by_tick[tick - run.first] == queue.lowest &&
                       ticks.value(Counter::thread_change, tick).value_or(0) <= 0;
    in_a_row = rests ? in_a_row + 1 : 0;
    has_completed = rests && (has_completed || completes_work(ticks, tick));
    if (has_completed && in_a_row >= ticks_that_show_empty) return true;
  }
  return false;
}

std::vector<TickRun> runs_between_gaps(const Ticks& ticks) {
  std::vector<TickRun> runs;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    if (tick == 0 || ticks.time(tick) - ticks.time(tick - 1) > ticks.interval()) runs.push_back({tick});
    runs.back().end = tick + 1;
  }
  return runs;
}

/// A short gap is a late tick, whose change covers the gap, so the sum goes on. It begins again after a long
/// gap, and where the queue would come to rest above its lowest: the row in which it drained may be missing.
std::vector<TickRun> runs_of_one_sum(const Ticks& ticks) {
  const Milliseconds longest_delay = 2 * ticks.interval() + 5s;
  std::vector<TickRun> runs;
  std::int64_t length = 0;  // The least that the queue can have held before the gap.
  for (TickRun next : runs_between_gaps(ticks)) {
    const Sums queue = sum_up(ticks, Counter::queue_change, next);
    const bool is_late =
        next.first > 0 && ticks.time(next.first) - ticks.time(next.first - 1) <= longest_delay;
    const bool stays_filled = length + queue.lowest > 0;
    if (is_late && !(stays_filled && rests_at_lowest(ticks, next, queue))) {
      runs.back().end = next.end;
    } else {
      next.may_hide_backlog = stays_filled;
      runs.push_back(next);
      length = 0;
    }
    length = std::max(length, -queue.lowest) + queue.by_tick.back();
  }
  return runs;
}

/// Empty if the run's lowest length can be taken for an empty queue.
std::string_view doubt_about(const Ticks& ticks, const TickRun& run, const Sums& queue) {
  if (run.may_hide_backlog) return "the file does not show whether the queue drained in a gap of its rows";
  if (rests_at_lowest(ticks, run, queue)) return "";
  for (std::size_t tick = run.first; tick < run.end; ++tick) {
    if (ticks.value(Counter::completed, tick) != 0)
      return "the file has only the changes of the queue's length, and they do not show that it was ever "
             "empty";
  }
  return "no work completes, and the file has only the changes of the queue's length, so an idle pool and a "
         "hung one look the same";
}

}  // namespace

QueueLengths lengths_from_changes(const Ticks& ticks, std::vector<std::string>& notes) {
  QueueLengths lengths;
  for (const TickRun& run : runs_of_one_sum(ticks)) {
    const Sums queue = sum_up(ticks, Counter::queue_change, run);
    for (const std::int64_t sum : queue.by_tick) lengths.by_tick.push_back(sum - queue.lowest);
    // A run that is too short to rest is as good as the one before it.
    const bool is_short =
        run.first > 0 && run.end - run.first < ticks_that_show_empty && !run.may_hide_backlog;
    const std::string_view doubt = is_short ? lengths.doubts.back() : doubt_about(ticks, run, queue);
    lengths.doubts.resize(run.end, doubt);
  }
  const bool is_in_doubt = !std::ranges::all_of(lengths.doubts, &std::string_view::empty);
  notes.push_back(fmt::format(
      "The file has only the changes of the queue's length. {} To record the length itself, and the thread "
      "count: dotnet-counters collect --counters 'EventCounters\\System.Runtime'",
      is_in_doubt ? "Each length is the least that it can have been."
                  : "It was taken to be empty where it rests at its lowest, as a pool stuck at its maximum "
                    "also would."));
  return lengths;
}

std::string describe_thread_changes(const Ticks& ticks) {
  std::int64_t widest = 0;
  for (const TickRun& run : runs_of_one_sum(ticks)) {
    const Sums threads = sum_up(ticks, Counter::thread_change, run);
    widest = std::max(widest, std::ranges::max(threads.by_tick) - threads.lowest);
  }
  return fmt::format("The number of threads is not known. At its highest it was {} above its lowest.",
                     widest);
}

}  // namespace poolwatch::counters_file
