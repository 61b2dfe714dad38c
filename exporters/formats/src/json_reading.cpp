#include "formats/json_reading.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "formats/status_json.hpp"
#include "text/text.hpp"

namespace poolwatch::formats {
namespace {

using JsonValue = boost::json::value;

template <class Enum>
Enum enumerator_named(std::string_view name, Enum last) {
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    if (to_string(static_cast<Enum>(number)) == name) return static_cast<Enum>(number);
  }
  throw std::runtime_error("unknown word \"" + text::printable(name) + '"');
}

template <class Read>
auto unless_null(const JsonValue& value, Read read) {
  return value.is_null() ? std::nullopt : std::optional(read(value));
}

template <class Read>
auto read_each(const JsonValue& array, Read read) {
  std::vector<decltype(read(array))> items;
  for (const JsonValue& item : array.as_array()) items.push_back(read(item));
  return items;
}

template <class Number>
std::optional<Number> number_or_none(const JsonValue& value) {
  return unless_null(value, [](const JsonValue& number) { return number.to_number<Number>(); });
}

std::string text_or_empty(const JsonValue& text) {
  return text.is_null() ? "" : std::string(text.as_string());
}
Duration read_ms(const JsonValue& ms) { return std::chrono::milliseconds(ms.to_number<std::int64_t>()); }

Site read_site(const JsonValue& site) {
  return {text_or_empty(site.at("function")), text_or_empty(site.at("file")),
          number_or_none<int>(site.at("line")).value_or(0)};
}

Place read_place(const JsonValue& place) {
  return {text_or_empty(place.at("lane")), unless_null(place.at("site"), read_site)};
}

WaitKind read_wait_kind(const JsonValue& kind) { return enumerator_named(kind.as_string(), WaitKind::other); }

std::optional<HolderThread> read_holder_thread(const JsonValue& holder) {
  if (holder.is_null() || holder.at("thread_id").is_null()) return std::nullopt;
  return HolderThread{.id = holder.at("thread_id").to_number<std::uint64_t>(),
                      .is_dedicated = holder.at("thread") == "dedicated",
                      .waits_for = unless_null(holder.at("waits_for"), read_wait_kind),
                      .is_probable = holder.at("probable").as_bool()};
}

WaitsFor read_wait(const JsonValue& wait) {
  const auto read_detail = [](const JsonValue& detail) {
    return enumerator_named(detail.as_string(), WaitDetail::parallel_loop);
  };
  return {.kind = unless_null(wait.at("kind"), read_wait_kind),
          .name = text_or_empty(wait.at("name")),
          .peer = text_or_empty(wait.at("peer")),
          .holder = unless_null(wait.at("holder"), read_place),
          .holder_thread = read_holder_thread(wait.at("holder")),
          .detail = unless_null(wait.at("detail"), read_detail),
          .library_call = unless_null(wait.at("library_call"), read_site)};
}

Caller read_caller(const JsonValue& caller) {
  return {read_site(caller.at("site")), caller.at("count").to_number<int>()};
}

StackGroup read_group(const JsonValue& group) {
  return {.count = group.at("count").to_number<int>(),
          .lane = text_or_empty(group.at("lane")),
          .site = unless_null(group.at("site"), read_site),
          .waits_for = unless_null(group.at("waits_for"), read_wait),
          .frames = read_each(group.at("frames"), read_site),
          .blocked_for = unless_null(group.at("blocked_ms"), read_ms).value_or(Duration()),
          .callers = read_each(group.at("callers"), read_caller),
          .work = enumerator_named(group.at("work").as_string(), Work::listener),
          .is_dedicated = group.at("thread") == "dedicated"};
}

Culprit read_culprit(const JsonValue& culprit) {
  return {text_or_empty(culprit.at("lane")),
          text_or_empty(culprit.at("origin")),
          text_or_empty(culprit.at("waits_in")),
          unless_null(culprit.at("site"), read_site),
          unless_null(culprit.at("waits_for"), read_wait),
          read_each(culprit.at("callers"), read_caller)};
}

std::vector<std::vector<Place>> read_deadlocks(const JsonValue& cycles) {
  return read_each(cycles, [](const JsonValue& cycle) { return read_each(cycle, read_place); });
}

std::optional<WorkerStates> read_worker_states(const JsonValue& owner) {
  return unless_null(owner.at("running"), [&](const JsonValue& running) {
    return WorkerStates{running.to_number<int>(), owner.at("blocked").to_number<int>()};
  });
}

LaneStatus read_lane(const JsonValue& lane) {
  return {.name = text_or_empty(lane.at("name")),
          .queued = lane.at("queued").to_number<std::int64_t>(),
          .workers = read_worker_states(lane).value(),
          .completed = lane.at("completed").to_number<std::uint64_t>()};
}

ProcessStatus read_process(const JsonValue& process) {
  return {.start = Time(read_ms(process.at("start_ms"))),
          .cpu = {read_ms(process.at("cpu_user_ms")), read_ms(process.at("cpu_system_ms"))},
          .processors = number_or_none<int>(process.at("processor_count")),
          .cpu_percent = number_or_none<double>(process.at("cpu_percent")),
          .resident_bytes = number_or_none<std::int64_t>(process.at("resident_bytes"))};
}

}  // namespace

Time time_from_ms(std::int64_t unix_ms) {
  // The difference of any two such times fits in nanoseconds.
  constexpr auto latest =
      std::chrono::floor<std::chrono::milliseconds>(Duration::max()) - std::chrono::days(1);
  return Time(std::chrono::milliseconds(std::clamp<std::int64_t>(unix_ms, 0, latest.count())));
}

Status read_status(const JsonValue& status) {
  return {.name = text_or_empty(status.at("pool")),
          .kind = enumerator_named(status.at("kind").as_string(), SourceKind::dotnet),
          .is_draining = status.at("draining").as_bool(),
          .time = time_from_ms(status.at("time_ms").as_int64()),
          .diagnosis = {.verdict = enumerator_named(status.at("verdict").as_string(), all_verdicts.back()),
                        .since = time_from_ms(status.at("since_ms").as_int64()),
                        .culprit = unless_null(status.at("culprit"), read_culprit),
                        .summary = text_or_empty(status.at("summary")),
                        .advice = text_or_empty(status.at("advice")),
                        .threads_needed = number_or_none<std::int64_t>(status.at("threads_needed")),
                        .deadlocks = read_deadlocks(status.at("deadlocks"))},
          .threads = number_or_none<int>(status.at("threads").at("total")),
          .workers = read_worker_states(status.at("threads")),
          .queued = number_or_none<std::int64_t>(status.at("queued")),
          .oldest_queued_age = unless_null(status.at("oldest_queued_ms"), read_ms),
          .completed = number_or_none<std::uint64_t>(status.at("completed")),
          .completed_per_second = number_or_none<double>(status.at("completed_per_second")),
          .process = unless_null(status.at("process"), read_process),
          .read_at = unless_null(status.at("totals_read_ms"), read_ms),
          .lanes = read_each(status.at("lanes"), read_lane)};
}

Stacks read_stacks(const JsonValue& stacks) {
  return {.groups = read_each(stacks.at("groups"), read_group),
          .deadlocks = read_deadlocks(stacks.at("deadlocks")),
          .taken = time_from_ms(number_or_none<std::int64_t>(stacks.at("taken_ms")).value_or(0))};
}

}  // namespace poolwatch::formats
