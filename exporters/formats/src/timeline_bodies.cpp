#include <boost/json/serialize.hpp>
#include <utility>

#include "diagnosis/history.hpp"
#include "formats/bodies.hpp"
#include "formats/json_values.hpp"
#include "formats/status_json.hpp"
#include "model/series.hpp"
#include "text/text.hpp"

namespace poolwatch::formats {
namespace {

json::array changes_json(const std::deque<Change>& changes) {
  return array_of(changes, [](const Change& change) {
    return json::object{
        {"time_ms", in_ms(change.time)}, {"kind", to_string(change.kind)}, {"text", change.text}};
  });
}

json::object with_evidence(const Episode& episode) {
  json::object object = episode_json(episode);
  object["samples"] = columns_json(episode.points);
  object["stacks"] = episode.stacks ? groups_json(*episode.stacks) : json::array();
  object["stacks_taken_ms"] = episode.stacks ? taken_json(*episode.stacks) : json::value();
  object["circumstances"] = circumstances_json(episode.circumstances);
  return object;
}

json::object story_json(const EpisodeStory& story) {
  json::object object = with_evidence(story.episode);
  object["source"] = text::valid_utf8(story.source.name);
  object["events"] = changes_json(story.changes);
  return object;
}

json::object history_json(const Timeline& timeline, json::object (*show)(const Episode&)) {
  return {{"time_ms", in_ms(timeline.time)},
          {"step_ms", in_ms(timeline.step)},
          {"samples", columns_json(std::vector(timeline.history.begin(), timeline.history.end()))},
          {"episodes", array_of(timeline.episodes, show)},
          {"events", changes_json(timeline.changes)}};
}

}  // namespace

std::string history_body(Timeline timeline, std::int64_t since_ms) {
  const Time oldest = timeline.time - diagnosis::History::length;
  std::erase_if(timeline.history, [&](const Point& point) { return in_ms(point.time) <= since_ms; });
  std::erase_if(timeline.episodes, [&](const Episode& episode) { return episode.end <= oldest; });
  std::erase_if(timeline.changes, [&](const Change& change) { return change.time <= oldest; });
  return stretch_body(timeline);
}

std::string stretch_body(const Timeline& stretch) {
  return json::serialize(history_json(stretch, episode_json));
}

std::string episodes_body(const std::deque<Episode>& episodes) {
  // One episode at a time: as a single tree, they would take five times the memory of their text.
  std::string list;
  for (const Episode& episode : episodes) {
    json::object object = episode_json(episode);
    object["samples"] = columns_json(episode.points);
    list += (list.empty() ? "" : ",") + json::serialize(object);
  }
  return R"({"episodes":[)" + std::move(list) + "]}";
}

std::string episode_body(const EpisodeStory& story) { return json::serialize(story_json(story)); }

std::string recorded_body(std::span<const RecordedSource> sources) {
  const auto source_json = [](const RecordedSource& recorded) {
    return json::object{{"name", text::valid_utf8(recorded.source.name)},
                        {"kind", to_string(recorded.source.kind)},
                        {"last_ms", in_ms(recorded.last_sampled)}};
  };
  return json::serialize(json::object{{"sources", array_of(sources, source_json)}});
}

std::string charts_body() {
  json::array charts;
  const Chart* previous = nullptr;
  for (const Series& series : all_series()) {
    const auto& [chart, label, colour, style] = series.drawing;
    if (chart != previous) {
      charts.push_back(json::object{{"title", chart->title},
                                    {"unit", chart->unit},
                                    {"leastTop", chart->least_top},
                                    {"isOptional", chart->is_optional},
                                    {"series", json::array()}});
    }
    charts.back().at("series").as_array().push_back(
        json::object{{"column", series.name}, {"name", label}, {"colour", colour}, {"style", style}});
    previous = chart;
  }
  return json::serialize(charts);
}

std::string report_body(const Report& report) {
  const auto with_any_evidence = [](const Episode& episode) {
    return episode.points.empty() ? episode_json(episode) : with_evidence(episode);
  };
  return json::serialize(json::object{{"version", POOLWATCH_VERSION},
                                      {"generated_ms", in_ms(report.generated)},
                                      {"source", json::object{{"name", text::valid_utf8(report.source.name)},
                                                              {"kind", to_string(report.source.kind)}}},
                                      {"episode", or_null(report.story, story_json)},
                                      {"history", history_json(report.stretch, with_any_evidence)}});
}

}  // namespace poolwatch::formats
