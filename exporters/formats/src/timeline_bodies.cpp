#include <boost/json/serialize.hpp>
#include <utility>

#include "formats/bodies.hpp"
#include "json_values.hpp"

namespace poolwatch::exporters {
namespace {

json::object columns_json(const auto& points) {
  json::object columns;
  const auto column = [&](std::string_view name, auto read) { columns[name] = array_of(points, read); };
  const auto latency_ms = [](float seconds) { return tenths(seconds * 1000); };
  column("time_ms", [](const Point& point) { return in_ms(point.time); });
  column("verdict", [](const Point& point) { return to_string(point.verdict); });
  column("threads", [](const Point& point) { return or_null(point.threads); });
  column("running", [](const Point& point) { return or_null(point.workers, &WorkerStates::running); });
  column("blocked", [](const Point& point) { return or_null(point.workers, &WorkerStates::blocked); });
  column("idle", [](const Point& point) { return or_null(idle_workers(point.threads, point.workers)); });
  column("min_threads", [](const Point& point) { return or_null(point.min_threads); });
  column("max_threads", [](const Point& point) { return or_null(point.max_threads); });
  column("queued", &Point::queued);
  column("oldest_queued_ms", [](const Point& point) { return ms_or_null(point.oldest_queued_age); });
  column("completed_per_second",
         [](const Point& point) { return or_null(point.completed_per_second, tenths); });
  column("latency_p50_ms", [&](const Point& point) { return or_null(point.latency_p50, latency_ms); });
  column("latency_p99_ms", [&](const Point& point) { return or_null(point.latency_p99, latency_ms); });
  column("cpu_percent", [](const Point& point) { return or_null(point.cpu_percent, tenths); });
  return columns;
}

json::object episode_json(const Episode& episode) {
  const Peaks& peaks = episode.peaks;
  return {{"id", episode.id},
          {"verdict", to_string(episode.diagnosis.verdict)},
          {"start_ms", in_ms(episode.start)},
          {"duration_ms", in_ms(episode.end - episode.start)},
          {"ongoing", episode.ongoing},
          {"summary", episode.diagnosis.summary},
          {"advice", episode.diagnosis.advice},
          {"culprit", or_null(episode.diagnosis.culprit, culprit_json)},
          {"peaks", json::object{{"threads", or_null(peaks.threads)},
                                 {"blocked", or_null(peaks.blocked)},
                                 {"queued", peaks.queued},
                                 {"oldest_queued_ms", ms_or_null(peaks.oldest_queued_age)},
                                 {"cpu_percent", or_null(peaks.cpu_percent, tenths)}}}};
}

}  // namespace

std::string history_body(Timeline timeline, std::int64_t since_ms) {
  std::erase_if(timeline.history, [&](const Point& point) { return in_ms(point.time) <= since_ms; });
  std::erase_if(timeline.episodes,
                [&](const Episode& one) { return one.end <= timeline.time - History::length; });
  return json::serialize(json::object{{"time_ms", in_ms(timeline.time)},
                                      {"samples", columns_json(timeline.history)},
                                      {"episodes", array_of(timeline.episodes, episode_json)}});
}

std::string episodes_body(const Timeline& timeline) {
  // One episode at a time: as a single tree, they would take five times the memory of their text.
  std::string episodes;
  for (const Episode& episode : timeline.episodes) {
    json::object object = episode_json(episode);
    object["samples"] = columns_json(episode.points);
    episodes += (episodes.empty() ? "" : ",") + json::serialize(object);
  }
  return R"({"episodes":[)" + std::move(episodes) + "]}";
}

}  // namespace poolwatch::exporters
