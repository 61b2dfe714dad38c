#include "ticks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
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
  std::vector<Milliseconds> resolutions{};  ///< A written time may be early by up to this much.
};

/// A spreadsheet may drop the seconds, and of only some days: those whose dates it can read.
std::vector<Milliseconds> resolutions_of(std::span<const Instant> written) {
  const auto day_of = [](Instant time) { return std::chrono::floor<std::chrono::days>(time); };
  std::set<std::chrono::sys_days> days_with_seconds;
  for (const Instant time : written) {
    if (time.time_since_epoch() % 1min != 0ms) days_with_seconds.insert(day_of(time));
  }
  std::vector<Milliseconds> resolutions;
  resolutions.reserve(written.size());
  for (const Instant time : written)
    resolutions.emplace_back(days_with_seconds.contains(day_of(time)) ? 1s : 60s);
  return resolutions;
}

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
  rows.resolutions = resolutions_of(rows.times);
  return rows;
}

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
  bool has_zone = false;

  /// How far a row may be from its place, and still be the next tick.
  Milliseconds slack() const { return std::max<Milliseconds>(1s, interval / 2); }
};

/// The lines at which the clock was set.
struct ClockChanges {
  std::vector<std::size_t> back{};
  std::vector<std::size_t> forward{};
};

/// With no seconds, the first minute's rows are the last of that minute.
Instant first_time(const TimedValues& rows, Milliseconds interval) {
  const std::vector<Instant>& written = rows.times;
  const auto next = std::ranges::find_if(written, [&](Instant time) { return time != written.front(); });
  if (rows.resolutions.front() < 1min || next == written.end() || *next != written.front() + 1min)
    return written.front();
  return std::max(written.front(), *next - (next - written.begin()) * interval);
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

/// How far the clock was set before a row that is `late` by so much. Any step back is the clock's. A step
/// forward is a gap, unless it is that of daylight saving: by an hour, on the hour, in local time.
Milliseconds clock_step(Instant written, Milliseconds resolution, Milliseconds late, const Spacing& spacing) {
  const Milliseconds tolerance = resolution + spacing.slack();
  if (late < -tolerance) return late;
  const bool is_on_the_hour = written.time_since_epoch() % 1h < spacing.interval + spacing.slack();
  const bool is_an_hour = std::chrono::abs(late - 1h) <= std::min<Milliseconds>(tolerance, 2min);
  return !spacing.has_zone && spacing.interval < 30min && is_on_the_hour && is_an_hour ? 1h : 0ms;
}

/// A clock is set back a few times in a file, or once in a hundred rows if it is often corrected. More steps
/// back, or so many that the times run centuries ahead, come from rows that are not sorted.
void require_order(const TimedValues& rows, std::size_t row, std::size_t steps_back) {
  constexpr std::size_t steps_in_any_file = 3;
  constexpr std::size_t rows_for_another_step = 100;
  if (steps_back > steps_in_any_file + row / rows_for_another_step ||
      rows.times[row] > Instant(std::chrono::years(250))) {
    fail_at(rows.lines[row], "the rows of a counter are out of order or repeated; sort the file by time");
  }
}

/// Lays the rows one interval apart, except where their times show a gap.
ClockChanges space_evenly(TimedValues& rows, const Spacing& spacing) {
  const std::vector<Instant> written = rows.times;
  ClockChanges changes;
  Milliseconds clock_error{};
  rows.times.front() = first_time(rows, spacing.interval);
  for (std::size_t row = 1; row < written.size(); ++row) {
    const Instant expected = rows.times[row - 1] + spacing.interval;
    const Instant found = without_delay(std::span(written).subspan(row), spacing.interval) - clock_error;
    const Milliseconds step = clock_step(written[row], rows.resolutions[row], found - expected, spacing);
    if (step < 0ms) changes.back.push_back(rows.lines[row]);
    if (step > 0ms) changes.forward.push_back(rows.lines[row]);
    clock_error += step;
    rows.times[row] = found - step > expected + spacing.slack() ? found - step : expected;
    require_order(rows, row, changes.back.size());
  }
  return changes;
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

void add_form_notes(const Calendar& calendar, const TimedValues& rows, const Spacing& spacing,
                    std::vector<std::string>& notes) {
  if (!calendar.is_gregorian)
    notes.emplace_back("The dates are not Gregorian, so only the time of day is right.");
  if (calendar.is_guess) {
    notes.emplace_back(
        "The dates could have the day or the month first, and were read with the month first. No verdict "
        "depends on "
        "that.");
  }
  if (!spacing.has_zone) notes.emplace_back("The times have no zone, and were read as UTC.");
  if (spacing.interval < 1min && std::ranges::max(rows.resolutions) == 1min) {
    notes.emplace_back("Where the times have no seconds, those were counted from the rows.");
  }
}

void add_clock_notes(const ClockChanges& changes, std::vector<std::string>& notes) {
  if (!changes.back.empty()) {
    notes.push_back(
        fmt::format("The clock goes back at line {}. Later times were counted on from before that.",
                    changes.back.front()));
  }
  if (!changes.forward.empty()) {
    notes.push_back(fmt::format(
        "The clock skips an hour at line {}. That was taken for daylight saving, and not counted.",
        changes.forward.front()));
  }
}

void add_gap_note(const TimedValues& rows, Milliseconds interval, std::vector<std::string>& notes) {
  std::int64_t gaps = 0;
  Milliseconds longest = interval;
  std::size_t line_after_longest = 0;
  for (std::size_t row = 1; row < rows.times.size(); ++row) {
    const Milliseconds step = rows.times[row] - rows.times[row - 1];
    if (step > interval) ++gaps;
    if (step <= longest) continue;
    longest = step;
    line_after_longest = rows.lines[row];
  }
  if (gaps == 0) return;
  notes.push_back(
      fmt::format("The rows have {}, of up to {} (before line {}). The process may have stood still then.",
                  text::counted(gaps, "gap"), text::spoken(longest), line_after_longest));
}

}  // namespace

Ticks::Ticks(const Columns& columns, Counter queue, std::vector<std::string>& notes) {
  const Calendar calendar = choose_calendar(columns[queue].stamps);
  TimedValues queue_rows = oldest_first(columns[queue], calendar);
  interval_ = choose_interval(columns.stated_interval(), queue_rows.times);
  const Spacing spacing{interval_, columns[queue].stamps.front().has_zone};
  follows_at_once_.resize(queue_rows.times.size());
  for (std::size_t row = 1; row < queue_rows.times.size(); ++row) {
    follows_at_once_[row] =
        queue_rows.resolutions[row] <= interval_ &&
        std::chrono::abs(queue_rows.times[row] - queue_rows.times[row - 1]) < interval_ / 4;
  }
  add_form_notes(calendar, queue_rows, spacing, notes);
  add_clock_notes(space_evenly(queue_rows, spacing), notes);
  add_gap_note(queue_rows, interval_, notes);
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
