#include "terminal/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "text/text.hpp"

namespace poolwatch::terminal {

struct Counter {
  /// The source now, and one interval ago.
  struct Interval {
    const SourceStatus& now;
    const SourceStatus& before;
  };
  struct Value {
    Figure number;  ///< With none, there is no row.
    std::string tags{};
  };
  using Values = std::vector<Value>;
  enum class Group { net9, legacy, own };

  Group group;
  std::string_view id;
  Values (*read)(Interval);
  std::string_view unit{};
  std::string_view title{};  ///< Shown in place of the id.
  bool is_rate = false;

  std::string_view provider() const { return group == Group::own ? "Poolwatch" : "System.Runtime"; }
};

namespace {

using enum Counter::Group;
using Interval = Counter::Interval;
using Values = Counter::Values;

Figure increase(Interval in, Figure SourceStatus::*total) {
  return in.now.*total && in.before.*total ? Figure(*(in.now.*total) - *(in.before.*total)) : std::nullopt;
}

Figure divided(Figure figure, double divisor) { return figure ? Figure(*figure / divisor) : std::nullopt; }

Values cpu_time(Interval in) {
  const Figure user = divided(increase(in, &SourceStatus::cpu_user_ms), 1000);
  const Figure system = divided(increase(in, &SourceStatus::cpu_system_ms), 1000);
  if (!user || !system) return {};
  Values values{{user, "cpu.mode=user"}, {system, "cpu.mode=system"}};
  // Files of our own pool have the sum too. dotnet-counters' have not, and its readers may add up the rows.
  if (!in.now.is_dotnet) values.insert(values.begin(), {*user + *system});
  return values;
}

Values threads(Interval in) { return {{in.now.threads}}; }
Values queued(Interval in) { return {{in.now.queued}}; }
Values completed(Interval in) { return {{increase(in, &SourceStatus::completed)}}; }

Values verdict(Interval in) {
  return {{1, "verdict=" + in.now.verdict + (in.now.culprit ? ",culprit=" + *in.now.culprit : "")}};
}

Values workers(Interval in) {
  return {{in.now.running, "state=running"}, {in.now.blocked, "state=blocked"}, {in.now.idle, "state=idle"}};
}

template <double LaneStatus::*field>
Values by_used_lane(Interval in) {
  Values values;
  for (const LaneStatus& lane : in.now.lanes) {
    if (lane.completed + lane.queued + lane.running + lane.blocked > 0) {
      values.push_back({lane.*field, "lane=" + lane.name});
    }
  }
  return values;
}

constexpr Counter all_counters[]{
    {net9, "dotnet.process.cpu.count", [](Interval in) { return Values{{in.now.processors}}; }, "{cpu}"},
    {net9, "dotnet.process.cpu.time", cpu_time, "s", "", true},
    {net9, "dotnet.process.memory.working_set", [](Interval in) { return Values{{in.now.resident_bytes}}; },
     "By"},
    {net9, "dotnet.thread_pool.queue.length", queued, "{work_item}"},
    {net9, "dotnet.thread_pool.thread.count", threads, "{thread}"},
    {net9, "dotnet.thread_pool.work_item.count", completed, "{work_item}", "", true},

    {legacy, "cpu-usage", [](Interval in) { return Values{{in.now.cpu_percent}}; }, "%", "CPU Usage"},
    {legacy, "threadpool-completed-items-count", completed, "Count", "ThreadPool Completed Work Item Count",
     true},
    {legacy, "threadpool-queue-length", queued, "", "ThreadPool Queue Length"},
    {legacy, "threadpool-thread-count", threads, "", "ThreadPool Thread Count"},
    {legacy, "working-set", [](Interval in) { return Values{{divided(in.now.resident_bytes, 1e6)}}; }, "MB",
     "Working Set"},

    {own, "poolwatch.verdict", verdict},
    {own, "poolwatch.workers", workers, "{thread}"},
    {own, "poolwatch.queue.oldest_age", [](Interval in) { return Values{{in.now.oldest_queued_ms}}; }, "ms"},
    {own, "poolwatch.lane.blocked", by_used_lane<&LaneStatus::blocked>, "{thread}"},
    {own, "poolwatch.lane.queue.length", by_used_lane<&LaneStatus::queued>, "{work_item}"},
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

/// The source one interval ago, as its own rates have it.
SourceStatus extrapolate_back(SourceStatus status, double seconds) {
  const auto less = [](Figure total, Figure part) {
    return total && part ? Figure(*total - std::round(*part)) : std::nullopt;
  };
  status.completed = less(status.completed, divided(status.completed_per_second, 1 / seconds));

  // It gives one rate for both modes, which is split as the totals are.
  const double cpu_ms = std::max(1.0, status.cpu_user_ms.value_or(0) + status.cpu_system_ms.value_or(0));
  const Figure share = divided(status.cpu_percent, cpu_ms / (10 * status.processors.value_or(1) * seconds));
  for (Figure* mode : {&status.cpu_user_ms, &status.cpu_system_ms}) {
    *mode = less(*mode, share && *mode ? Figure(*share * **mode) : std::nullopt);
  }
  return status;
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

std::vector<Row> Counters::read(const SourceStatus& now, const std::optional<SourceStatus>& before) const {
  const bool is_same_process =
      before && before->start_ms == now.start_ms && before->completed <= now.completed;
  const SourceStatus baseline = is_same_process ? *before : extrapolate_back(now, interval_seconds_);
  std::vector<Row> rows;
  for (const Counter* counter : chosen_) {
    std::string name(counter->title.empty() ? counter->id : counter->title);
    const std::string per = counter->is_rate ? fmt::format(" / {} sec", interval_seconds_) : "";
    if (!counter->unit.empty()) name += fmt::format(" ({}{})", counter->unit, per);
    for (const auto& [number, tags] : counter->read({now, baseline})) {
      if (!number) continue;
      rows.push_back({counter->provider(), name, tags, counter->is_rate, std::round(*number * 1000) / 1000});
    }
  }
  return rows;
}

}  // namespace poolwatch::terminal
