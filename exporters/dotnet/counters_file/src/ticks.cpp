#include "ticks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>

#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

using namespace std::chrono_literals;

/// One counter's rows, oldest first.
struct TimedValues {
  std::vector<Instant> times{};
  std::vector<double> values{};
  std::vector<std::size_t> lines{};
};

TimedValues oldest_first(const Column& column, const Calendar& calendar) {
  TimedValues rows{to_instants(column.stamps, calendar), column.values, column.lines};
  std::ptrdiff_t net_steps_forward = 0;
  for (std::size_t row = 1; row < rows.times.size(); ++row) {
    if (rows.times[row] > rows.times[row - 1]) ++net_steps_forward;
    if (rows.times[row] < rows.times[row - 1]) --net_steps_forward;
  }
  if (net_steps_forward < 0) {
    std::ranges::reverse(rows.times);
    std::ranges::reverse(rows.values);
    std::ranges::reverse(rows.lines);
  }
  return rows;
}

bool is_whole_minute(Instant time) { return time.time_since_epoch() % 1min == 0ms; }

/// The median over runs of ticks that are long enough for the resolution of their times not to matter.
std::optional<Milliseconds> measure_interval(std::span<const Instant> times) {
  std::vector<Milliseconds> spans;
  std::size_t run_start = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] == times[run_start]) continue;
    // The first run may have begun before the file did.
    if (run_start > 0 || row == 1)
      spans.push_back((times[row] - times[run_start]) / static_cast<int>(row - run_start));
    run_start = row;
  }
  if (spans.empty()) return std::nullopt;
  const auto median = spans.begin() + (std::ssize(spans) - 1) / 2;
  std::ranges::nth_element(spans, median);
  const Milliseconds rounded = std::chrono::round<std::chrono::duration<std::int64_t, std::deci>>(*median);
  return rounded > 0ms && rounded <= 24h ? std::optional(rounded) : std::nullopt;
}

Milliseconds choose_interval(std::optional<Milliseconds> stated, std::span<const Instant> times) {
  const auto measured = measure_interval(times);
  // The first versions of dotnet-counters wrote "/ 1 sec" whatever the interval was.
  if (stated && (*stated != 1s || !measured || *measured < 2s)) return *stated;
  if (measured) return *measured;
  throw std::runtime_error("its times do not show how far apart its ticks are, and no row of a rate says so");
}

struct Spacing {
  Milliseconds interval{};
  Milliseconds resolution{};  ///< A written time may be early by up to this much.
};

/// Where the written times depart from the interval.
struct ClockFaults {
  std::vector<std::size_t> lines_set_back{};
  std::size_t gaps = 0;
  Milliseconds longest_gap{};
  std::size_t line_after_longest_gap = 0;
};

/// With no seconds, the first minute's rows are the last of that minute.
Instant first_time(std::span<const Instant> written, const Spacing& spacing) {
  const auto next = std::ranges::find_if(written, [&](Instant time) { return time != written.front(); });
  if (spacing.resolution < 1min || next == written.end() || *next != written.front() + 1min)
    return written.front();
  return std::max(written.front(), *next - (next - written.begin()) * spacing.interval);
}

/// Some tools stamp a row when it arrives, which may be late and in a batch. The rows after it show that.
Instant without_delay(std::span<const Instant> written_from_here, Milliseconds interval) {
  constexpr std::ptrdiff_t look_ahead = 5;
  Instant earliest = written_from_here.front();
  for (std::ptrdiff_t ahead = 1; ahead < std::min(look_ahead, std::ssize(written_from_here)); ++ahead) {
    const Instant later = written_from_here[static_cast<std::size_t>(ahead)];
    if (later >= written_from_here.front()) earliest = std::min(earliest, later - ahead * interval);
  }
  return earliest;
}

ClockFaults space_evenly(TimedValues& rows, const Spacing& spacing) {
  const Milliseconds slack = std::max<Milliseconds>(1s, spacing.interval / 2);
  const std::vector<Instant> written = rows.times;
  ClockFaults faults;
  Milliseconds set_back{};
  rows.times.front() = first_time(written, spacing);
  for (std::size_t row = 1; row < written.size(); ++row) {
    const Instant expected = rows.times[row - 1] + spacing.interval;
    const Instant found = without_delay(std::span(written).subspan(row), spacing.interval) + set_back;
    rows.times[row] = found > expected + slack ? found : expected;
    if (found + spacing.resolution + slack < expected) {
      set_back += expected - found;
      faults.lines_set_back.push_back(rows.lines[row]);
    }
    if (faults.lines_set_back.size() > 3 + row / 100 || rows.times[row] > Instant(std::chrono::years(250))) {
      fail_at(rows.lines[row], "the rows of a counter are out of order or repeated; sort the file by time");
    }
    if (rows.times[row] == expected) continue;
    ++faults.gaps;
    if (const Milliseconds gap = rows.times[row] - rows.times[row - 1]; gap > faults.longest_gap) {
      faults.longest_gap = gap;
      faults.line_after_longest_gap = rows.lines[row];
    }
  }
  return faults;
}

/// For each tick, the value of the last row that is nearer to it than to any other tick, or NaN.
std::vector<double> join(const TimedValues& rows, std::span<const Instant> ticks, Milliseconds interval) {
  std::vector<double> values(ticks.size(), std::numeric_limits<double>::quiet_NaN());
  std::size_t row = 0;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    for (; row < rows.times.size() && rows.times[row] <= ticks[tick] + interval / 2; ++row) {
      if (rows.times[row] >= ticks[tick] - interval / 2) values[tick] = rows.values[row];
    }
  }
  return values;
}

void add_time_notes(const Calendar& calendar, bool has_zone, const Spacing& spacing,
                    const ClockFaults& faults, std::vector<std::string>& notes) {
  if (!calendar.is_gregorian)
    notes.emplace_back("The dates are not Gregorian, so only the time of day is right.");
  if (calendar.is_guess) {
    notes.emplace_back(
        "The dates could have the day or the month first, and were read with the month first. No verdict "
        "depends on "
        "that.");
  }
  if (!has_zone) notes.emplace_back("The times have no zone, and were read as UTC.");
  if (spacing.resolution > spacing.interval && spacing.resolution == 1min) {
    notes.emplace_back("The times have no seconds, so those were counted from the rows.");
  }
  if (!faults.lines_set_back.empty()) {
    notes.push_back(
        fmt::format("The clock goes back at line {}. Later times were counted on from before that.",
                    faults.lines_set_back.front()));
  }
  if (faults.gaps > 0) {
    notes.push_back(
        fmt::format("The rows have {}, of up to {} (before line {}). The process may have stood still then.",
                    text::counted(static_cast<std::int64_t>(faults.gaps), "gap"),
                    text::spoken(faults.longest_gap), faults.line_after_longest_gap));
  }
}

}  // namespace

Ticks::Ticks(const Columns& columns, Counter queue, std::vector<std::string>& notes) {
  const Calendar calendar = choose_calendar(columns[queue].stamps);
  TimedValues queue_rows = oldest_first(columns[queue], calendar);
  interval_ = choose_interval(columns.stated_interval(), queue_rows.times);
  const Spacing spacing{interval_, std::ranges::all_of(queue_rows.times, is_whole_minute) ? 60s : 1s};
  follows_at_once_.resize(queue_rows.times.size());
  for (std::size_t row = 1; row < queue_rows.times.size() && spacing.resolution <= interval_; ++row) {
    follows_at_once_[row] =
        std::chrono::abs(queue_rows.times[row] - queue_rows.times[row - 1]) < interval_ / 4;
  }
  const ClockFaults faults = space_evenly(queue_rows, spacing);
  add_time_notes(calendar, columns[queue].stamps.front().has_zone, spacing, faults, notes);
  times_ = std::move(queue_rows.times);

  for (std::size_t index = 0; index < counter_count; ++index) {
    const Column& column = columns[static_cast<Counter>(index)];
    if (column.values.empty()) continue;
    TimedValues rows = oldest_first(column, calendar);
    space_evenly(rows, spacing);
    values_[index] = join(rows, times_, interval_);
  }
}

bool Ticks::is_catch_up(std::size_t tick) const {
  // A tick that was only stamped late has its usual share of completions.
  constexpr double negligible_share = 0.05;
  return follows_at_once_[tick] && value(Counter::completed, tick) <=
                                       negligible_share * value(Counter::completed, tick - 1).value_or(0);
}

std::optional<double> Ticks::value(Counter counter, std::size_t tick) const {
  const std::vector<double>& values = values_[static_cast<std::size_t>(counter)];
  return values.empty() || std::isnan(values[tick]) ? std::nullopt : std::optional(values[tick]);
}

}  // namespace poolwatch::counters_file
