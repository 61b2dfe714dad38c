#include "formats/json_values.hpp"

#include <cmath>

#include "diagnosis/phrases.hpp"
#include "model/series.hpp"
#include "text/text.hpp"

namespace poolwatch::formats {
namespace {

std::string_view thread_kind(bool is_dedicated) { return is_dedicated ? "dedicated" : "worker"; }

json::value holder_json(const WaitsFor& wait) {
  if (!wait.holder) return nullptr;
  const std::optional<HolderThread>& thread = wait.holder_thread;
  json::object holder = place_json(*wait.holder);
  holder["thread_id"] = or_null(thread, &HolderThread::id);
  holder["thread"] = thread ? json::value(thread_kind(thread->is_dedicated)) : json::value();
  holder["waits_for"] =
      thread && thread->waits_for ? json::value(to_string(*thread->waits_for)) : json::value();
  holder["probable"] = thread && thread->is_probable;
  return holder;
}

json::array callers_json(const std::vector<Caller>& callers) {
  return array_of(callers, [](const Caller& caller) {
    return json::object{{"site", site_json(caller.site)}, {"count", caller.count}};
  });
}

}  // namespace

std::int64_t in_ms(Duration duration) {
  return std::chrono::floor<std::chrono::milliseconds>(duration).count();
}
std::int64_t in_ms(Time time) { return in_ms(time.time_since_epoch()); }

json::value tenths(double number) {
  const std::int64_t count = std::llround(number * 10);
  if (count % 10 == 0) return count / 10;
  return static_cast<double>(count) / 10;
}

json::value ms_or_null(std::optional<Duration> duration) {
  return duration ? json::value(in_ms(*duration)) : json::value();
}

json::value text_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text::valid_utf8(text));
}

json::value site_json(const Site& site) {
  return json::object{{"function", text::valid_utf8(site.function)},
                      {"file", text_or_null(site.file)},
                      {"line", site.line > 0 ? json::value(site.line) : json::value()}};
}

json::object place_json(const Place& place) {
  return {{"lane", text_or_null(place.lane)}, {"site", or_null(place.site, site_json)}};
}

json::value waits_for_json(const WaitsFor& wait) {
  return json::object{{"kind", or_null(wait.kind, [](WaitKind kind) { return to_string(kind); })},
                      {"name", text_or_null(wait.name)},
                      {"peer", text_or_null(wait.peer)},
                      {"holder", holder_json(wait)},
                      {"detail", or_null(wait.detail, [](WaitDetail detail) { return to_string(detail); })},
                      {"library_call", or_null(wait.library_call, site_json)}};
}

json::value culprit_json(const Culprit& culprit) {
  return json::object{{"lane", text_or_null(culprit.lane)},
                      {"origin", text::valid_utf8(culprit.origin)},
                      {"waits_in", text::valid_utf8(culprit.waits_in)},
                      {"site", or_null(culprit.site, site_json)},
                      {"waits_for", or_null(culprit.waits_for, waits_for_json)},
                      {"callers", callers_json(culprit.callers)}};
}

json::array deadlocks_json(const std::vector<std::vector<Place>>& deadlocks) {
  return array_of(deadlocks, [](const std::vector<Place>& cycle) { return array_of(cycle, place_json); });
}

json::array groups_json(const Stacks& stacks) {
  return array_of(stacks.groups, [](const StackGroup& group) {
    return json::object{
        {"count", group.count},
        {"lane", text_or_null(group.lane)},
        {"site", or_null(group.site, site_json)},
        {"waits_for", or_null(group.waits_for, waits_for_json)},
        {"frames", array_of(group.frames, site_json)},
        {"thread", thread_kind(group.is_dedicated)},
        {"work", to_string(group.work)},
        {"blocked_ms", group.waits_for ? json::value(in_ms(group.blocked_for)) : json::value()},
        {"callers", callers_json(group.callers)}};
  });
}

json::value taken_json(const Stacks& stacks) {
  return stacks.taken == Time() ? json::value() : json::value(in_ms(stacks.taken));
}

json::object columns_json(std::span<const Point> points) {
  json::object columns;
  columns["time_ms"] = array_of(points, [](const Point& point) { return in_ms(point.time); });
  columns["verdict"] = array_of(points, [](const Point& point) { return to_string(point.verdict); });
  for (const Series& series : all_series()) {
    columns[series.name] =
        array_of(points, [&](const Point& point) { return or_null(series.access.get(point), tenths); });
  }
  return columns;
}

json::object episode_json(const Episode& episode) {
  const Peaks& peaks = episode.peaks;
  return {{"id", episode.id},
          {"verdict", to_string(episode.diagnosis.verdict)},
          {"start_ms", in_ms(episode.start)},
          {"duration_ms", in_ms(episode.end) - in_ms(episode.start)},
          {"ongoing", episode.ongoing},
          {"cut_off", episode.cut_off},
          {"summary", episode.diagnosis.summary},
          {"advice", episode.diagnosis.advice},
          {"culprit", or_null(episode.diagnosis.culprit, culprit_json)},
          {"deadlocks", deadlocks_json(episode.diagnosis.deadlocks)},
          {"peaks", json::object{{"threads", or_null(peaks.threads)},
                                 {"blocked", or_null(peaks.blocked)},
                                 {"queued", or_null(peaks.queued)},
                                 {"oldest_queued_ms", ms_or_null(peaks.oldest_queued_age)},
                                 {"cpu_percent", or_null(peaks.cpu_percent, tenths)}}}};
}

}  // namespace poolwatch::formats
