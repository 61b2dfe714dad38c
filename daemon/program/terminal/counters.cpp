#include "terminal/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "text/text.hpp"

namespace poolwatch::terminal {

/// Absent where the source does not know it.
using Figure = std::optional<double>;

struct Counter {
  /// The source now, and by how much its totals grow in one interval.
  struct Interval {
    const Status& now;
    Figure completed{};
    Figure user_seconds{};
    Figure system_seconds{};
  };
  struct Value {
    Figure number;  ///< With none, there is no row.
    std::string tags{};
  };
  using Values = std::vector<Value>;
  enum class Group { net9, legacy, own };

  Group group;
  std::string_view id;
  Values (*read)(const Interval&);
  std::string_view unit{};
  std::string_view title{};  ///< Shown in place of the id.
  bool is_rate = false;

  std::string_view provider() const { return group == Group::own ? "Poolwatch" : "System.Runtime"; }
};

namespace {

using enum Counter::Group;
using Interval = Counter::Interval;
using Values = Counter::Values;

Figure divided(Figure figure, double divisor) { return figure ? Figure(*figure / divisor) : std::nullopt; }

Values cpu_time(const Interval& in) {
  if (!in.user_seconds || !in.system_seconds) return {};
  Values values{{in.user_seconds, "cpu.mode=user"}, {in.system_seconds, "cpu.mode=system"}};
  // Files of our own pool have the sum too. dotnet-counters' have not, and its readers may add up the rows.
  if (in.now.kind != SourceKind::dotnet)
    values.insert(values.begin(), {*in.user_seconds + *in.system_seconds});
  return values;
}

Values threads(const Interval& in) { return {{in.now.threads}}; }
Values queued(const Interval& in) { return {{in.now.queued}}; }
Values completed(const Interval& in) { return {{in.completed}}; }

template <auto field, int divisor = 1>
Values of_process(const Interval& in) {
  if (!in.now.process) return {};
  return {{divided((*in.now.process).*field, divisor)}};
}

Values oldest_age(const Interval& in) {
  if (!in.now.oldest_queued_age) return {};
  return {{std::chrono::floor<std::chrono::milliseconds>(*in.now.oldest_queued_age).count()}};
}

Values verdict(const Interval& in) {
  const Diagnosis& diagnosis = in.now.diagnosis;
  std::string tags = fmt::format("verdict={}", to_string(diagnosis.verdict));
  if (diagnosis.culprit && !diagnosis.culprit->lane.empty()) tags += ",culprit=" + diagnosis.culprit->lane;
  return {{1, tags}};
}

Values workers(const Interval& in) {
  if (!in.now.workers) return {};
  return {{in.now.workers->running, "state=running"},
          {in.now.workers->blocked, "state=blocked"},
          {idle_workers(in.now.threads, in.now.workers), "state=idle"}};
}

Values by_used_lane(const Status& status, Figure (*read)(const LaneStatus&)) {
  Values values;
  for (const LaneStatus& lane : status.lanes) {
    if (lane.completed > 0 || lane.queued > 0 || lane.workers.active() > 0) {
      values.push_back({read(lane), "lane=" + lane.name});
    }
  }
  return values;
}

Values blocked_by_lane(const Interval& in) {
  return by_used_lane(in.now, [](const LaneStatus& lane) { return Figure(lane.workers.blocked); });
}

Values queued_by_lane(const Interval& in) {
  return by_used_lane(in.now, [](const LaneStatus& lane) { return Figure(lane.queued); });
}

constexpr Counter all_counters[]{
    {net9, "dotnet.process.cpu.count", of_process<&ProcessStatus::processors>, "{cpu}"},
    {net9, "dotnet.process.cpu.time", cpu_time, "s", "", true},
    {net9, "dotnet.process.memory.working_set", of_process<&ProcessStatus::resident_bytes>, "By"},
    {net9, "dotnet.thread_pool.queue.length", queued, "{work_item}"},
    {net9, "dotnet.thread_pool.thread.count", threads, "{thread}"},
    {net9, "dotnet.thread_pool.work_item.count", completed, "{work_item}", "", true},

    {legacy, "cpu-usage", of_process<&ProcessStatus::cpu_percent>, "%", "CPU Usage"},
    {legacy, "threadpool-completed-items-count", completed, "Count", "ThreadPool Completed Work Item Count",
     true},
    {legacy, "threadpool-queue-length", queued, "", "ThreadPool Queue Length"},
    {legacy, "threadpool-thread-count", threads, "", "ThreadPool Thread Count"},
    {legacy, "working-set", of_process<&ProcessStatus::resident_bytes, 1'000'000>, "MB", "Working Set"},

    {own, "poolwatch.verdict", verdict},
    {own, "poolwatch.workers", workers, "{thread}"},
    {own, "poolwatch.queue.oldest_age", oldest_age, "ms"},
    {own, "poolwatch.lane.blocked", blocked_by_lane, "{thread}"},
    {own, "poolwatch.lane.queue.length", queued_by_lane, "{work_item}"},
};

Counter::Group parse_names(const std::string& names) {
  const std::string choice = text::normalized(names);
  if (choice == "net9") return net9;
  if (choice == "legacy") return legacy;
  throw std::invalid_argument(
      fmt::format("--names: \"{}\" is neither net9 nor legacy", text::printable(names)));
}

/// The providers and counters of "System.Runtime[a,b],Poolwatch": a, b and poolwatch.
std::set<std::string> selected_words(const std::string& selection) {
  std::set<std::string> words;
  for (const std::string_view part : text::split(selection, ',')) {
    const std::string_view word = text::split(part, '[').back();
    words.insert(text::normalized(word.substr(0, word.find(']'))));
  }
  words.erase("");
  return words;
}

[[noreturn]] void refuse_counter(const std::string& word) {
  std::string choices = "System.Runtime, Poolwatch";
  for (const Counter& counter : all_counters) choices += fmt::format(", {}", counter.id);
  throw std::invalid_argument(
      fmt::format("--counters: \"{}\" is not known; choose from {}", text::printable(word), choices));
}

/// The seconds between two readings of one process's totals. Nothing if they are not that.
Figure seconds_between(const Status& before, const Status& now) {
  if (!before.completed || before.completed > now.completed) return std::nullopt;
  if (before.process && now.process && before.process->start != now.process->start) return std::nullopt;
  const Duration passed =
      before.read_at && now.read_at ? *now.read_at - *before.read_at : now.time - before.time;
  return passed > Duration() ? Figure(in_seconds(passed)) : std::nullopt;
}

Interval measured(const Status& before, const Status& now, double intervals_passed) {
  // A reading that is this nearly on time is not scaled, so that counts stay whole and add up to the total.
  constexpr double jitter = 0.05;
  if (std::abs(intervals_passed - 1) <= jitter) intervals_passed = 1;

  Interval interval{now, static_cast<double>(*now.completed - *before.completed) / intervals_passed};
  if (before.process && now.process) {
    interval.user_seconds = in_seconds(now.process->cpu.user - before.process->cpu.user) / intervals_passed;
    interval.system_seconds =
        in_seconds(now.process->cpu.system - before.process->cpu.system) / intervals_passed;
  }
  return interval;
}

/// From the source's own rates.
Interval estimated(const Status& now, double seconds) {
  Interval interval{now};
  if (now.completed_per_second) interval.completed = std::round(*now.completed_per_second * seconds);
  if (!now.process || !now.process->cpu_percent) return interval;

  // The source gives one rate for both modes, which is split as the totals are.
  const ProcessStatus& process = *now.process;
  const double used = *process.cpu_percent / 100 * process.processors.value_or(1) * seconds;
  const double total = in_seconds(process.cpu.total());
  const double user_share = total > 0 ? in_seconds(process.cpu.user) / total : 1;
  interval.user_seconds = used * user_share;
  interval.system_seconds = used * (1 - user_share);
  return interval;
}

}  // namespace

std::string Row::label() const { return tags.empty() ? name : name + "[" + text::printable(tags) + "]"; }

Counters::Counters(const std::string& selection, const std::string& names, double interval_seconds)
    : interval_seconds_(interval_seconds) {
  const Counter::Group runtime = parse_names(names);
  const auto selects = [&](std::string_view word, const Counter& counter) {
    return word == counter.id || (word == "poolwatch" && counter.group == own) ||
           (word == "system.runtime" && counter.group == runtime) ||
           (word == "eventcounters\\system.runtime" && counter.group == legacy);
  };
  std::set<std::string> words = selected_words(selection);
  if (words.empty()) words = {"system.runtime", "poolwatch"};
  for (const std::string& word : words) {
    if (std::ranges::none_of(all_counters, [&](auto& counter) { return selects(word, counter); })) {
      refuse_counter(word);
    }
  }
  for (const Counter& counter : all_counters) {
    if (std::ranges::any_of(words, [&](auto& word) { return selects(word, counter); }))
      chosen_.push_back(&counter);
  }
}

std::vector<Row> Counters::read(const Status& now, const std::optional<Status>& before) const {
  const Figure passed = before ? seconds_between(*before, now) : std::nullopt;
  const Interval interval =
      passed ? measured(*before, now, *passed / interval_seconds_) : estimated(now, interval_seconds_);
  std::vector<Row> rows;
  for (const Counter* counter : chosen_) {
    std::string name(counter->title.empty() ? counter->id : counter->title);
    const std::string per = counter->is_rate ? fmt::format(" / {} sec", interval_seconds_) : "";
    if (!counter->unit.empty()) name += fmt::format(" ({}{})", counter->unit, per);
    for (const auto& [number, tags] : counter->read(interval)) {
      if (!number) continue;
      rows.push_back({counter->provider(), name, tags, counter->is_rate, std::round(*number * 1000) / 1000});
    }
  }
  return rows;
}

}  // namespace poolwatch::terminal
