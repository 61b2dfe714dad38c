#include "formats/json_reading.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "diagnosis/phrases.hpp"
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

/// Null if the object lacks it.
const JsonValue& optional_field(const JsonValue& object, std::string_view name) {
  static const JsonValue none;
  const JsonValue* found = object.as_object().if_contains(name);
  return found != nullptr ? *found : none;
}

WaitsFor read_wait(const JsonValue& wait) {
  const auto read_detail = [](const JsonValue& detail) {
    return enumerator_named(detail.as_string(), WaitDetail::parallel_loop);
  };
  WaitsFor read{.kind = unless_null(wait.at("kind"), read_wait_kind),
                .name = text_or_empty(wait.at("name")),
                .peer = text_or_empty(wait.at("peer")),
                .holder = unless_null(wait.at("holder"), read_place),
                .detail = unless_null(optional_field(wait, "detail"), read_detail),
                .library_call = unless_null(optional_field(wait, "library_call"), read_site)};
  const JsonValue& holder = wait.at("holder");
  if (read.holder && !optional_field(holder, "thread_id").is_null()) {
    read.holder_thread = {
        holder.at("thread_id").to_number<std::uint64_t>(), holder.at("thread") == "dedicated",
        unless_null(holder.at("waits_for"), read_wait_kind), holder.at("probable").as_bool()};
  }
  return read;
}

std::vector<Caller> read_callers(const JsonValue& owner) {
  const JsonValue& callers = optional_field(owner, "callers");
  if (callers.is_null()) return {};
  return read_each(callers, [](const JsonValue& caller) {
    return Caller{read_site(caller.at("site")), caller.at("count").to_number<int>()};
  });
}

Culprit read_culprit(const JsonValue& culprit) {
  return {text_or_empty(culprit.at("lane")),
          text_or_empty(culprit.at("origin")),
          text_or_empty(culprit.at("waits_in")),
          unless_null(culprit.at("site"), read_site),
          unless_null(culprit.at("waits_for"), read_wait),
          read_callers(culprit)};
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

Verdict read_verdict(std::string_view name) { return enumerator_named(name, all_verdicts.back()); }
SourceKind read_source_kind(std::string_view name) { return enumerator_named(name, SourceKind::dotnet); }

Status read_status(const JsonValue& status) {
  const JsonValue* read_at = status.as_object().if_contains("totals_read_ms");
  return {.name = text_or_empty(status.at("pool")),
          .kind = read_source_kind(status.at("kind").as_string()),
          .is_draining = status.at("draining").as_bool(),
          .time = time_from_ms(status.at("time_ms").as_int64()),
          .diagnosis = {.verdict = read_verdict(status.at("verdict").as_string()),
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
          .read_at = read_at != nullptr ? unless_null(*read_at, read_ms) : std::nullopt,
          .lanes = read_each(status.at("lanes"), read_lane)};
}

Stacks read_stacks(const JsonValue& stacks) {
  return {read_groups(stacks.at("groups")), read_deadlocks(stacks.at("deadlocks"))};
}

std::vector<StackGroup> read_groups(const JsonValue& groups) {
  return read_each(groups, [](const JsonValue& group) {
    return StackGroup{.count = group.at("count").to_number<int>(),
                      .lane = text_or_empty(group.at("lane")),
                      .site = unless_null(group.at("site"), read_site),
                      .waits_for = unless_null(group.at("waits_for"), read_wait),
                      .frames = read_each(group.at("frames"), read_site),
                      .callers = read_callers(group),
                      .work = optional_field(group, "work") == "listener" ? Work::listener : Work::awaited,
                      .is_dedicated = optional_field(group, "thread") == "dedicated"};
  });
}

}  // namespace poolwatch::formats
