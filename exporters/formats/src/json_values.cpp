#include "json_values.hpp"

#include <cmath>

#include "diagnosis/phrases.hpp"
#include "text/text.hpp"

namespace poolwatch::exporters {
namespace {

json::value waits_for_json(const WaitsFor& wait) {
  return json::object{{"kind", or_null(wait.kind, [](WaitKind kind) { return to_string(kind); })},
                      {"name", text_or_null(wait.name)},
                      {"peer", text_or_null(wait.peer)},
                      {"holder", or_null(wait.holder, place_json)}};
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
  return text.empty() ? json::value() : json::value(valid_utf8(text));
}

json::value site_json(const Site& site) {
  return json::object{{"function", valid_utf8(site.function)},
                      {"file", text_or_null(site.file)},
                      {"line", site.line > 0 ? json::value(site.line) : json::value()}};
}

json::object place_json(const Place& place) {
  return {{"lane", text_or_null(place.lane)}, {"site", or_null(place.site, site_json)}};
}

json::value culprit_json(const Culprit& culprit) {
  return json::object{{"lane", text_or_null(culprit.lane)},
                      {"origin", valid_utf8(culprit.origin)},
                      {"waits_in", valid_utf8(culprit.waits_in)},
                      {"site", or_null(culprit.site, site_json)},
                      {"waits_for", or_null(culprit.waits_for, waits_for_json)}};
}

json::array deadlocks_json(const std::vector<std::vector<Place>>& deadlocks) {
  return array_of(deadlocks, [](const std::vector<Place>& cycle) { return array_of(cycle, place_json); });
}

json::array groups_json(const Stacks& stacks) {
  return array_of(stacks.groups, [](const StackGroup& group) {
    return json::object{{"count", group.count},
                        {"lane", text_or_null(group.lane)},
                        {"site", or_null(group.site, site_json)},
                        {"waits_for", or_null(group.waits_for, waits_for_json)},
                        {"frames", array_of(group.frames, site_json)}};
  });
}

}  // namespace poolwatch::exporters
