#include "columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <string_view>

#include "counters_file/counters_file.hpp"
#include "model/verdict.hpp"
#include "numbers.hpp"
#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

/// No counter comes near it, and the sum of `most_rows` of them still fits in 63 bits.
constexpr double largest_value = 1e11;

/// The unit of a rate is "per so many seconds".
enum class Form : std::uint8_t { level, rate };

struct KnownName {
  std::string_view name;  ///< In lower case.
  Counter counter;
  Form form = Form::level;
  std::string_view tag{};
  double scale = 1;
};

constexpr auto known_names = std::to_array<KnownName>({
    {"dotnet.thread_pool.queue.length", Counter::queue_length},
    {"dotnet.thread_pool.queue.length", Counter::queue_change, Form::rate},
    {"dotnet.thread_pool.thread.count", Counter::thread_count},
    {"dotnet.thread_pool.thread.count", Counter::thread_change, Form::rate},
    {"dotnet.thread_pool.work_item.count", Counter::completed, Form::rate},
    {"dotnet.process.cpu.time", Counter::user_seconds, Form::rate, "cpu.mode=user"},
    {"dotnet.process.cpu.time", Counter::system_seconds, Form::rate, "cpu.mode=system"},
    {"dotnet.process.cpu.count", Counter::processors},
    {"dotnet.gc.pause.time", Counter::gc_pause_seconds, Form::rate},

    {"threadpool queue length", Counter::queue_length},
    {"threadpool thread count", Counter::thread_count},
    {"threadpool completed work item count", Counter::completed, Form::rate},
    {"threadpool completed work items", Counter::completed, Form::rate},  // .NET Core 3.0.
    {"cpu usage", Counter::cpu_percent},
    {"time paused by gc", Counter::gc_pause_seconds, Form::rate, "", 1e-3},

    {"poolwatch.workers", Counter::running, Form::level, "state=running"},
    {"poolwatch.workers", Counter::blocked, Form::level, "state=blocked"},
    {"poolwatch.queue.oldest_age", Counter::oldest_age_seconds, Form::level, "", 1e-3},
    {"poolwatch.verdict", Counter::verdict},
});

/// The parts of "name (unit / 1 sec)[tags]". The first versions wrote "name / 1 sec".
struct CounterLabel {
  std::string_view name{};
  std::string_view per{};  ///< As "1"; empty unless it is a rate.
  std::string_view tags{};
};

CounterLabel split_label(std::string_view written) {
  const std::size_t bracket = std::min(written.find('['), written.size());
  const std::string_view head = written.substr(0, bracket);
  CounterLabel label{.name = head.substr(0, head.find_first_of("(/")), .tags = written.substr(bracket)};
  while (label.name.ends_with(' ')) label.name.remove_suffix(1);
  const std::size_t slash = head.find('/');
  if (const std::size_t unit = head.rfind("sec"); unit != std::string_view::npos && slash < unit) {
    label.per = head.substr(slash + 1, unit - slash - 1);
  }
  return label;
}

const KnownName* find_name(const CounterLabel& label) {
  const Form form = label.per.empty() ? Form::level : Form::rate;
  const auto* const found = std::ranges::find_if(known_names, [&](const KnownName& known) {
    return known.name == label.name && known.form == form &&
           label.tags.find(known.tag) != std::string_view::npos;
  });
  return found == known_names.end() ? nullptr : found;
}

std::optional<Milliseconds> parse_interval(std::string_view seconds) {
  const auto number = parse_number(seconds);
  if (!number || number->value < 0.01 || number->value > 86'400) return std::nullopt;
  return Milliseconds(std::llround(1000 * number->value));
}

/// From "[verdict=starved,culprit=GET /report]". Nothing for a verdict of a later release.
std::optional<WrittenNumber> verdict_in(std::string_view tags) {
  const std::string_view first_tag = tags.substr(0, tags.find_first_of(",;]"));
  for (const Verdict verdict : all_verdicts) {
    if (first_tag == fmt::format("[verdict={}", to_string(verdict)))
      return WrittenNumber{static_cast<double>(verdict)};
  }
  return std::nullopt;
}

/// Nothing for a value that the runtime itself could not work out.
std::optional<WrittenNumber> checked_value(const Row& row, Counter counter) {
  const bool is_change = counter == Counter::queue_change || counter == Counter::thread_change;
  if (!is_change && text::normalized(row.value) == "nan") return std::nullopt;
  const auto number = parse_number(row.value);
  if (!number) {
    fail_at(row.line,
            fmt::format("the value {} of {} is not a number", excerpt(row.value), excerpt(row.name)));
  }
  // The runtime adds up the counts of its workers with no lock, so a rate may dip just below zero.
  if (counter == Counter::completed && number->value < 0) return WrittenNumber();
  const bool may_be_mangled =
      counter == Counter::cpu_percent;  // Such a value is later left out, with a note.
  if ((std::abs(number->value) > largest_value && !may_be_mangled) || (number->value < 0 && !is_change)) {
    fail_at(row.line, fmt::format("{} cannot be {}", excerpt(row.name), excerpt(row.value)));
  }
  return number;
}

}  // namespace

void Columns::add(const Row& row) {
  const std::string provider = text::normalized(row.provider);
  has_any_row_ = has_any_row_ || !provider.empty();
  if (provider != "system.runtime" && provider != "poolwatch") return;
  is_from_poolwatch_ = is_from_poolwatch_ || provider == "poolwatch";

  const std::string name = text::normalized(boost::replace_all_copy(std::string(row.name), "\u00A0", " "));
  const CounterLabel label = split_label(name);
  const KnownName* const known = find_name(label);
  if (known == nullptr) return;
  if (!stated_interval_) stated_interval_ = parse_interval(label.per);
  const auto number =
      known->counter == Counter::verdict ? verdict_in(label.tags) : checked_value(row, known->counter);
  if (!number) return;
  const auto stamp = parse_timestamp(row.time);
  if (!stamp) fail_at(row.line, fmt::format("{} is not a date and time", excerpt(row.time)));
  if (++rows_kept_ > most_rows) {
    fail_at(row.line,
            fmt::format("there are over {} rows of the pool's counters; split the file", most_rows));
  }

  Column& column = columns_[static_cast<std::size_t>(known->counter)];
  column.stamps.push_back(*stamp);
  column.values.push_back(number->value * known->scale);
  column.lines.push_back(row.line);
  column.may_be_thousands.push_back(number->may_be_thousands);
}

void Columns::resolve_thousands() {
  using enum Counter;
  for (const Counter counter : {queue_length, queue_change, thread_count, thread_change, completed, running,
                                blocked, oldest_age_seconds}) {
    // These are whole numbers, except for a count that `poolwatch collect` has scaled to its interval.
    if (counter == completed && is_from_poolwatch_) continue;
    Column& column = columns_[static_cast<std::size_t>(counter)];
    for (std::size_t row = 0; row < column.values.size(); ++row) {
      if (column.may_be_thousands[row]) column.values[row] *= 1000;
    }
  }
}

}  // namespace poolwatch::counters_file
