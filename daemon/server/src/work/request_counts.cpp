#include "work/request_counts.hpp"

#include <algorithm>
#include <array>

namespace poolwatch::serving {
namespace {

/// A client must not be able to invent label values.
std::string_view method_label(const Route* route, std::string_view method) {
  constexpr std::array<std::string_view, 9> standard{"GET",   "HEAD",    "POST",    "PUT",  "DELETE",
                                                     "PATCH", "OPTIONS", "CONNECT", "TRACE"};
  return route || std::ranges::count(standard, method) != 0 ? method : "_OTHER";
}

}  // namespace

void RequestCounts::begin(const Route& route) {
  const std::lock_guard lock(mutex_);
  ++tallies_[place_of(&route)].active;
  ++tallies_[place_of(&route)].totals.arrived;
}

void RequestCounts::end(const Route& route, const Message& message, const Ending& ending) {
  const std::lock_guard lock(mutex_);
  --tallies_[place_of(&route)].active;
  record(&route, message, ending);
}

void RequestCounts::turn_away(const Route* route, const Message& message, const Ending& ending) {
  const std::lock_guard lock(mutex_);
  ++tallies_[place_of(route)].totals.arrived;
  record(route, message, ending);
}

void RequestCounts::record(const Route* route, const Message& message, const Ending& ending) try {
  if (ending.outcome == Outcome::shed) ++tallies_[place_of(route)].totals.refused;
  auto& list = tallies_[place_of(route)].ended;
  const std::string_view method = method_label(route, message.method());
  const std::string_view protocol = message.is_http_1_0 ? "1.0" : "1.1";
  auto series = std::ranges::find_if(list, [&](const RequestSeries& known) {
    return known.status == ending.status && known.outcome == ending.outcome && known.method == method &&
           known.protocol == protocol && known.error_type == ending.error_type;
  });
  if (series == list.end()) {
    series = list.insert(series, {.method = std::string(method),
                                  .route = route ? route->pattern : "",
                                  .status = ending.status,
                                  .protocol = std::string(protocol),
                                  .error_type = std::string(ending.error_type),
                                  .outcome = ending.outcome});
  }
  ++series->durations.counts[RequestDurations::bucket(ending.duration)];
  series->durations.sum += ending.duration;
  latencies_.add(ending.duration);
} catch (const std::bad_alloc&) {
  // With no memory for a new series, the request goes uncounted, and is still answered.
}

void RequestCounts::watch(const Route& route, Deadline& deadline) {
  const std::lock_guard lock(mutex_);
  tallies_[place_of(&route)].outliving.push_back(deadline);
}

void RequestCounts::forget(Deadline& deadline) {
  const std::lock_guard lock(mutex_);
  deadline.unlink();
}

void RequestCounts::add_to(HttpStats& stats) const {
  const std::lock_guard lock(mutex_);
  stats.latencies += latencies_;
  for (const Tally& tally : tallies_) {
    stats.active_requests += tally.active;
    stats.requests.insert(stats.requests.end(), tally.ended.begin(), tally.ended.end());
  }
  const Clock::time_point now = Clock::now();
  for (const Route& route : routes_) {
    const Tally& tally = tallies_[place_of(&route)];
    RouteRequests& totals = stats.by_lane[route.lane.name()];
    totals.arrived += tally.totals.arrived;
    totals.refused += tally.totals.refused;

    const auto& outliving = tally.outliving;
    const auto earliest = std::ranges::min_element(outliving, {}, &Deadline::time);
    if (earliest == outliving.end() || earliest->time >= now) continue;
    std::chrono::nanoseconds& overdue = stats.overdue[route.lane.name()];
    overdue = std::max(overdue, now - earliest->time);
  }
}

std::int64_t RequestCounts::active(const Route& route) const {
  const std::lock_guard lock(mutex_);
  return tallies_[place_of(&route)].active;
}

}  // namespace poolwatch::serving
