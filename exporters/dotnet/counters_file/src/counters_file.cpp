#include "counters_file/counters_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "columns.hpp"
#include "csv_rows.hpp"
#include "json_rows.hpp"
#include "levels.hpp"
#include "text/text.hpp"
#include "text_input.hpp"
#include "ticks.hpp"

namespace poolwatch::counters_file {
namespace {

using namespace std::chrono_literals;

/// Fewer hold no trend to judge by.
constexpr std::size_t fewest_ticks = 3;
/// A shorter gap is a process that stood still, whose next rates cover the gap. A longer one is missing rows.
constexpr Milliseconds longest_stall = 1min;

Envelope read_rows(std::istream& stream, const OnRow& on_row) {
  TextInput input(stream);
  const std::size_t start = input.piece().find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) throw std::runtime_error("it is empty");
  return input.piece()[start] == '{' ? read_json_rows(input, on_row) : read_csv_rows(input, on_row);
}

Counter choose_queue_counter(const Columns& columns) {
  if (!columns.has_any_row()) throw std::runtime_error("it has no rows of counters");
  const Counter queue =
      columns[Counter::queue_length].values.empty() ? Counter::queue_change : Counter::queue_length;
  const std::size_t count = columns[queue].values.size();
  if (count == 0) {
    throw std::runtime_error(
        "it has no row of the thread pool's queue length; collect again with --counters System.Runtime");
  }
  if (count < fewest_ticks) {
    throw std::runtime_error(fmt::format("it has only {} of the thread pool's queue, and a verdict takes {}",
                                         text::counted(static_cast<std::int64_t>(count), "reading"),
                                         fewest_ticks));
  }
  return queue;
}

Duration from_seconds(double seconds) {
  constexpr double longest = 366 * 86'400;
  return std::chrono::round<Duration>(std::chrono::duration<double>(std::min(seconds, longest)));
}

/// Turns the ticks into observations.
class Observer {
 public:
  Observer(const Ticks& ticks, bool is_from_poolwatch)
      : ticks_(ticks), is_from_poolwatch_(is_from_poolwatch) {}

  /// The share of all its processors that the process used in the tick. It is not checked.
  std::optional<double> cpu_percent(std::size_t tick) const {
    if (const auto percent = ticks_.value(Counter::cpu_percent, tick)) return percent;
    const auto user = ticks_.value(Counter::user_seconds, tick);
    const auto system = ticks_.value(Counter::system_seconds, tick);
    const auto processors = count(Counter::processors, tick);
    if (!user || !system || processors < 1) return std::nullopt;
    return 100 * (*user + *system) / in_seconds(length_of(tick)) / *processors;
  }

  /// A tick that is a little late, or a quota that allows bursts, gives somewhat over 100.
  static bool is_possible(double cpu_percent) { return cpu_percent <= 250; }

  /// Call for each tick in order.
  Observation observe(std::size_t tick, std::int64_t queued) {
    const Duration length = length_of(tick);
    elapsed_ += length;
    Observation seen{.read_at = elapsed_,
                     .policy = is_from_poolwatch_ ? "" : "dotnet",
                     .growth = is_from_poolwatch_ ? Growth::unknown : Growth::slowly,
                     .processors = count(Counter::processors, tick),
                     .threads = count(Counter::thread_count, tick),
                     .queued = queued};
    if (seen.processors == 0) seen.processors.reset();
    if (const auto percent = cpu_percent(tick); percent && is_possible(*percent)) {
      seen.cpu_percent = std::min(*percent, 100.0);
    }
    if (const auto completed = ticks_.value(Counter::completed, tick)) {
      completed_ += *completed;
      seen.completed = static_cast<std::uint64_t>(std::llround(completed_));
    }
    if (const auto seconds = ticks_.value(Counter::gc_pause_seconds, tick)) {
      const Duration paused = std::min(from_seconds(*seconds), length);
      gc_paused_ += paused;
      seen.gc = GcStats{.pause_percent = 100 * in_seconds(paused) / in_seconds(length), .paused = gc_paused_};
    }
    add_poolwatchs_own(tick, seen);
    return seen;
  }

 private:
  std::optional<int> count(Counter counter, std::size_t tick) const {
    constexpr double most = 1e8;  // So that sums and small multiples fit in an int too.
    const auto value = ticks_.value(counter, tick);
    return value ? std::optional(static_cast<int>(std::lround(std::min(*value, most)))) : std::nullopt;
  }

  /// The time that the tick's rates cover. `poolwatch collect` scales them to one interval itself.
  Milliseconds length_of(std::size_t tick) const {
    if (tick == 0 || is_from_poolwatch_) return ticks_.interval();
    const Milliseconds gap = ticks_.time(tick) - ticks_.time(tick - 1);
    return gap <= longest_stall ? gap : ticks_.interval();
  }

  void add_poolwatchs_own(std::size_t tick, Observation& seen) const {
    const auto running = count(Counter::running, tick);
    const auto blocked = count(Counter::blocked, tick);
    if (running && blocked) seen.workers = WorkerStates{*running, *blocked};
    if (const auto age = ticks_.value(Counter::oldest_age_seconds, tick))
      seen.oldest_queued_age = from_seconds(*age);
    if (const auto verdict = count(Counter::verdict, tick))
      seen.recorded_verdict = static_cast<Verdict>(*verdict);
  }

  const Ticks& ticks_;
  const bool is_from_poolwatch_;
  Duration elapsed_{};
  double completed_ = 0;
  Duration gc_paused_{};
};

void add_cpu_note(const Ticks& ticks, const Observer& observer, std::vector<std::string>& notes) {
  std::int64_t known = 0;
  std::int64_t impossible = 0;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    const auto percent = observer.cpu_percent(tick);
    if (percent) ++known;
    if (percent && !Observer::is_possible(*percent)) ++impossible;
  }
  if (known == 0)
    notes.emplace_back("The file has no CPU use, which tells starvation from a shortage of CPU.");
  if (impossible > 0) {
    notes.push_back(
        fmt::format("The CPU use is far over 100% in {}, and was left out there. A spreadsheet may have "
                    "dropped decimal points.",
                    text::counted(impossible, "tick")));
  }
}

QueueLengths lengths_as_written(const Ticks& ticks) {
  QueueLengths lengths;
  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    lengths.by_tick.push_back(std::llround(ticks.value(Counter::queue_length, tick).value_or(0)));
  }
  lengths.doubts.resize(ticks.size());
  return lengths;
}

}  // namespace

CountersFile read_counters_file(std::istream& input, const OnTick& on_tick) {
  Columns columns;
  const Envelope envelope = read_rows(input, [&](const Row& row) { columns.add(row); });
  columns.resolve_thousands();
  const auto has = [&](Counter counter) { return !columns[counter].values.empty(); };

  CountersFile file{.process_name = envelope.process_name};
  if (envelope.is_cut_short) file.notes.emplace_back("The file was cut short, and was read up to there.");
  const Counter queue = choose_queue_counter(columns);
  const Ticks ticks(columns, queue, file.notes);
  const QueueLengths lengths =
      queue == Counter::queue_change ? lengths_from_changes(ticks, file.notes) : lengths_as_written(ticks);
  file.interval = ticks.interval();
  file.start = ticks.time(0);

  Observer observer(ticks, columns.is_from_poolwatch());
  if (has(Counter::thread_change) && !has(Counter::thread_count))
    file.notes.push_back(describe_thread_changes(ticks));
  std::string doubt_of_all;
  if (!has(Counter::completed)) {
    file.notes.emplace_back(
        "The file has no count of completed work items, which tells how long work waits.");
    if (const std::int64_t peak = std::ranges::max(lengths.by_tick); peak > 0 && !has(Counter::verdict)) {
      doubt_of_all = fmt::format("the queue reached {}, but the file does not tell how long work waited",
                                 text::counted(peak, "item"));
    }
  }
  add_cpu_note(ticks, observer, file.notes);
  if (!columns.is_from_poolwatch()) {
    file.notes.emplace_back(
        "Counters do not show where workers are, or a hang while nothing queues. A trace does: dotnet-trace "
        "collect");
  }

  for (std::size_t tick = 0; tick < ticks.size(); ++tick) {
    const Reading reading{.time = ticks.time(tick),
                          .pool = observer.observe(tick, lengths.by_tick[tick]),
                          .doubt = doubt_of_all.empty() ? std::string(lengths.doubts[tick]) : doubt_of_all};
    if (!ticks.is_catch_up(tick)) on_tick(file, reading);
  }
  return file;
}

}  // namespace poolwatch::counters_file
