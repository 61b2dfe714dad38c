#include "formats/bodies.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cmath>
#include <functional>

#include "formats/catalog.hpp"
#include "text/text.hpp"

namespace poolwatch::exporters {
namespace {

namespace json = boost::json;

std::int64_t in_ms(Duration duration) {
  return std::chrono::floor<std::chrono::milliseconds>(duration).count();
}
std::int64_t in_ms(Time time) { return in_ms(time.time_since_epoch()); }

/// To a tenth. A whole number goes as an integer, which Boost.JSON would otherwise write as 4E1.
json::value tenths(double number) {
  const std::int64_t count = std::llround(number * 10);
  if (count % 10 == 0) return count / 10;
  return static_cast<double>(count) / 10;
}

json::value latency_ms(std::optional<float> seconds) {
  return seconds ? tenths(*seconds * 1000) : json::value();
}
json::value or_null(std::optional<std::int64_t> number) {
  return number ? json::value(*number) : json::value();
}

json::value culprit_json(const std::optional<Culprit>& culprit) {
  if (!culprit) return nullptr;
  return json::object{{"lane", valid_utf8(culprit->lane)},
                      {"origin", valid_utf8(culprit->origin)},
                      {"waits_in", culprit->waits_in}};
}

json::array lanes_json(const Snapshot& snapshot) {
  std::vector<double> rates = snapshot.findings.completed_per_second_by_lane;
  rates.resize(snapshot.pool.lanes.size());  // A lane may be younger than the samples.
  json::array lanes;
  for (const LaneStats& lane : snapshot.pool.lanes) {
    lanes.push_back(json::object{{"name", valid_utf8(lane.name)},
                                 {"origin", valid_utf8(lane.origin)},
                                 {"waits_in", lane.waits_in},
                                 {"queued", lane.queued},
                                 {"oldest_queued_ms", in_ms(lane.oldest_queued_age)},
                                 {"running", lane.running},
                                 {"blocked", lane.blocked},
                                 {"max_concurrency", lane.max_concurrency},
                                 {"limit", lane.limit},
                                 {"held_by_limit", lane.held_by_limit},
                                 {"completed", lane.completed},
                                 {"completed_per_second", tenths(rates[lanes.size()])},
                                 {"cpu_ms", in_ms(lane.cpu_time)},
                                 {"blocked_ms", in_ms(lane.blocked_time)}});
  }
  return lanes;
}

json::array adjustments_json(const Findings& findings) {
  json::array adjustments;
  for (const Adjustment& adjustment : findings.adjustments) {
    adjustments.push_back(
        json::object{{"time_ms", in_ms(adjustment.time)},
                     {"lane", adjustment.lane ? json::value(valid_utf8(*adjustment.lane)) : json::value()},
                     {"from", adjustment.from},
                     {"to", adjustment.to},
                     {"reason", adjustment.reason}});
  }
  return adjustments;
}

json::object process_json(const Snapshot& snapshot) {
  const ProcessStats process = read_process_stats();
  return {{"pid", process.pid},
          {"start_ms", in_ms(process.start_time)},
          {"processor_count", snapshot.pool.processor_count},
          {"cpu_percent", tenths(snapshot.findings.cpu_percent)},
          {"cpu_user_ms", in_ms(process.cpu.user)},
          {"cpu_system_ms", in_ms(process.cpu.system)},
          {"resident_bytes", or_null(process.resident_bytes)}};
}

json::object columns_json(const auto& points) {
  json::object columns;
  const auto column = [&](std::string_view name, auto read) {
    json::array& values = columns[name].emplace_array();
    values.reserve(points.size());
    for (const Point& point : points) values.emplace_back(std::invoke(read, point));
  };
  column("time_ms", [](const Point& point) { return in_ms(point.time); });
  column("verdict", [](const Point& point) { return to_string(point.verdict); });
  column("running", &Point::running);
  column("blocked", &Point::blocked);
  column("idle", &Point::idle);
  column("min_threads", &Point::min_threads);
  column("max_threads", &Point::max_threads);
  column("queued", &Point::queued);
  column("oldest_queued_ms", [](const Point& point) { return in_ms(point.oldest_queued_age); });
  column("completed_per_second", [](const Point& point) { return tenths(point.completed_per_second); });
  column("latency_p50_ms", [](const Point& point) { return latency_ms(point.latency_p50); });
  column("latency_p99_ms", [](const Point& point) { return latency_ms(point.latency_p99); });
  column("cpu_percent", [](const Point& point) { return tenths(point.cpu_percent); });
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
          {"culprit", culprit_json(episode.diagnosis.culprit)},
          {"peaks", json::object{{"threads", peaks.threads},
                                 {"blocked", peaks.blocked},
                                 {"queued", peaks.queued},
                                 {"oldest_queued_ms", in_ms(peaks.oldest_queued_age)},
                                 {"cpu_percent", tenths(peaks.cpu_percent)}}}};
}

}  // namespace

std::string metrics_body(const Recorder& recorder, NameSets names, const ConstantLabels& labels) {
  const Snapshot snapshot = recorder.snapshot();
  Families families(names, labels);
  add_dotnet_metrics(families, snapshot, {});
  add_pool_metrics(families, snapshot);
  if (snapshot.http) add_http_metrics(families, *snapshot.http);
  add_process_metrics(families, read_process_stats());
  return prometheus::TextSerializer().Serialize(std::move(families).take());
}

std::string status_body(const Recorder& recorder, bool token_required) {
  const Snapshot snapshot = recorder.snapshot();
  const Stats& pool = snapshot.pool;
  const Diagnosis& diagnosis = snapshot.findings.diagnosis;
  return json::serialize(json::object{
      {"time_ms", in_ms(std::max<Time>(std::chrono::system_clock::now(), snapshot.findings.time))},
      {"version", POOLWATCH_VERSION},
      {"pool", valid_utf8(pool.name)},
      {"policy", to_string(pool.policy)},
      {"verdict", to_string(diagnosis.verdict)},
      {"since_ms", in_ms(diagnosis.since)},
      {"summary", diagnosis.summary},
      {"advice", diagnosis.advice},
      {"threads_needed", or_null(diagnosis.threads_needed)},
      {"culprit", culprit_json(diagnosis.culprit)},
      {"limits", json::object{{"min_threads", pool.min_threads},
                              {"max_threads", pool.max_threads},
                              {"token_required", token_required}}},
      {"threads", json::object{{"total", pool.threads},
                               {"running", pool.running},
                               {"blocked", pool.blocked},
                               {"idle", pool.idle},
                               {"goal", pool.goal},
                               {"dedicated", pool.dedicated_threads},
                               {"io", snapshot.http ? snapshot.http->io_threads : 0}}},
      {"queued", pool.queued},
      {"oldest_queued_ms", in_ms(pool.oldest_queued_age)},
      {"completed", pool.completed},
      {"completed_per_second", tenths(snapshot.findings.completed_per_second)},
      {"process", process_json(snapshot)},
      {"lanes", lanes_json(snapshot)},
      {"adjustments", adjustments_json(snapshot.findings)}});
}

std::string history_body(const Recorder& recorder, std::int64_t since_ms) {
  Timeline timeline = recorder.timeline();
  std::erase_if(timeline.history, [&](const Point& point) { return in_ms(point.time) <= since_ms; });
  json::array episodes;
  for (const Episode& episode : timeline.episodes) {
    if (episode.end > timeline.time - History::length) episodes.push_back(episode_json(episode));
  }
  return json::serialize(json::object{{"time_ms", in_ms(timeline.time)},
                                      {"samples", columns_json(timeline.history)},
                                      {"episodes", std::move(episodes)}});
}

std::string episodes_body(const Recorder& recorder) {
  // One episode at a time: as a single tree, they would take five times the memory of their text.
  std::string episodes;
  for (const Episode& episode : recorder.timeline().episodes) {
    json::object object = episode_json(episode);
    object["samples"] = columns_json(episode.points);
    episodes += (episodes.empty() ? "" : ",") + json::serialize(object);
  }
  return R"({"episodes":[)" + std::move(episodes) + "]}";
}

}  // namespace poolwatch::exporters
