#include "routes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::dotnet::analysis {
namespace {

std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments = text::split(path, '/');
  std::erase(segments, "");
  return segments;
}

/// Requests pile up when this many are under way, and would take a second or more to finish at this rate.
constexpr int smallest_pile = 10;
/// At once, or in one tick.
constexpr std::int64_t most_requests = 1'000'000'000;

}  // namespace

std::optional<int> fit_of(std::string_view route, std::string_view path) {
  const auto wanted = segments_of(route);
  const auto given = segments_of(path);
  int literals = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with("{*")) return literals;
    const bool is_parameter = wanted[i].find('{') != std::string_view::npos;
    if (i >= given.size()) {
      if (!is_parameter || wanted[i].find_first_of("?=") == std::string_view::npos) return std::nullopt;
    } else if (!is_parameter) {
      if (text::normalized(wanted[i]) != text::normalized(given[i])) return std::nullopt;
      ++literals;
    }
  }
  return given.size() <= wanted.size() ? std::optional(literals) : std::nullopt;
}

Routes::Route* Routes::find(const std::string& route) {
  return routes_.size() < most_routes || routes_.contains(route) ? &routes_[route] : nullptr;
}

void Routes::add(const trace::RouteMatched& matched) {
  if (Route* route = find(matched.route)) route->matched = std::max(route->matched, matched.total);
}

void Routes::add(const trace::RequestsActive& active) {
  next_active_ = std::clamp(next_active_ + active.count, -most_requests, most_requests);
}

void Routes::add(const trace::RouteFinished& finished) {
  Route* route = find(finished.route);
  if (route == nullptr) return;
  route->finished += static_cast<std::uint64_t>(finished.count);
  route->handler_time += std::min(finished.time, Duration::max() - route->handler_time);
  // Quantiles do not add up, so those of the method and status with most requests stand for the route.
  const std::int64_t count = std::min(route->in_tick.count + finished.count, most_requests);
  if (2 * finished.count > count) route->in_tick = finished;
  route->in_tick.count = count;
}

RouteObservation Routes::observe(const std::string& name, const Route& route, Duration tick) const {
  RouteObservation seen{.route = name, .finished = route.finished, .handler_time = route.handler_time};
  if (tick > Duration())
    seen.finished_per_second = static_cast<double>(route.in_tick.count) / in_seconds(tick);
  if (route.in_tick.count > 0) {
    seen.handler_p50 = route.in_tick.p50;
    seen.handler_p99 = route.in_tick.p99;
  }
  // A route whose ends are not counted would seem to keep every request. The total of all routes exposes it.
  constexpr std::int64_t counted_apart = 2;
  const std::int64_t open =
      std::max<std::int64_t>(route.matched - static_cast<std::int64_t>(route.finished), 0);
  const bool is_too_many = open > next_active_ + next_active_ / 10 + counted_apart;
  const bool is_in_doubt = lacks_histograms_ && 2 * open < next_active_;
  if (is_too_many || is_in_doubt) return seen;
  seen.active = static_cast<int>(std::clamp<std::int64_t>(next_active_, 0, open));
  seen.piles_up =
      seen.finished_per_second && *seen.active >= smallest_pile && *seen.active >= *seen.finished_per_second;
  return seen;
}

void Routes::end_tick(trace::Instant time) {
  const Duration tick = time - last_tick_.value_or(time);
  last_tick_ = time;
  observations_.clear();
  for (auto& [name, route] : routes_) {
    observations_.push_back(observe(name, route, tick));
    route.in_tick = {};
  }
  std::ranges::stable_sort(observations_, std::greater(), &RouteObservation::active);
  next_active_ = 0;
}

void Routes::restart() {
  routes_.clear();
  next_active_ = 0;
  lacks_histograms_ = false;
  last_tick_.reset();
  observations_.clear();
  last_request_.clear();
}

void Routes::add(trace::Instant time, trace::ThreadId thread, const trace::RequestBegan& request) {
  constexpr std::size_t most_threads = 1 << 15;
  if (last_request_.size() == most_threads) last_request_.clear();
  last_request_[thread] = {time, request.path};
}

void Routes::learn_route(const std::string& inlined_handler, trace::ThreadId thread, trace::Instant time) {
  const auto request = last_request_.find(thread);
  if (request == last_request_.end() || request->second.began > time) return;
  if (route_of_inlined_.contains(inlined_handler) || route_of_inlined_.size() == most_routes) return;
  if (const auto route = route_of(request->second.path, std::views::keys(routes_)))
    route_of_inlined_[inlined_handler] = *route;
}

Place Routes::place_of(const std::string& inlined_handler, const std::string& callee) {
  const auto route = route_of_inlined_.find(inlined_handler);
  if (route == route_of_inlined_.end()) return {};
  if (handlers_.size() > most_routes) handlers_.clear();
  return {route->second, handlers_[{route->second, callee}]};
}

std::vector<trace::HandlerFound> Routes::without_handler() const {
  std::vector<trace::HandlerFound> wanted;
  for (const auto& [call, site] : handlers_) {
    if (!site) wanted.push_back({call.first, call.second});
  }
  return wanted;
}

}  // namespace poolwatch::dotnet::analysis
