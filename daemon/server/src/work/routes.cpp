#include "work/routes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "poolwatch/detail/lane_limit.hpp"
#include "poolwatch/detail/resource_state.hpp"
#include "poolwatch/detail/scheduling.hpp"
#include "poolwatch/detail/watching.hpp"
#include "server/limits.hpp"

namespace poolwatch::serving {

AdmissionLimit::Waiters count_waiting(Lane lane, detail::PoolId pool) {
  const detail::LaneState& state = detail::Access::state(lane);
  AdmissionLimit::Waiters waiters{.in_lane = static_cast<int>(detail::waiting_work(state)),
                                  .is_lane_limit_in_doubt = detail::is_limit_in_doubt(state)};
  const auto is_lanes = [&](const detail::ResourceState::Claim& claim) {
    return claim.item.lane == lane.name();
  };
  for (const auto& resource : detail::ResourceState::shown_with(pool)) {
    const detail::ResourceState::Reading reading = resource->read();
    if (std::ranges::any_of(reading.holders, is_lanes)) waiters.for_resources += reading.waiters;
  }
  return waiters;
}

Lane Routes::add(ThreadPool& pool, std::string_view method, std::string_view pattern, AnyHandler handler,
                 RouteOptions options, std::source_location where) {
  std::visit([](const auto& function) { detail::require_callable(function); }, handler);
  check_route_limits(options.max_concurrency, options.timeout);
  // On a copy, so that a route which the router or the pool refuses leaves no trace in the other.
  Router extended = router_;
  extended.add(method, pattern);
  const Lane lane = pool.lane(fmt::format("{} {}", method, pattern), {}, where);

  lane.set_max_concurrency(options.max_concurrency);
  router_ = std::move(extended);
  routes_.emplace_back(routes_.size(), method, pattern, std::move(handler), lane,
                       detail::Watching::workers(pool)->pool(), std::move(options));
  routes_.back().sheds_overload = pool.stats().policy == Policy::adaptive;
  return lane;
}

void Routes::set_limits(Lane lane, int max_concurrency, std::chrono::milliseconds timeout) {
  const auto route = std::ranges::find(routes_, lane, &Route::lane);
  if (route == routes_.end()) throw std::invalid_argument(fmt::format("\"{}\" is not a route", lane.name()));
  check_route_limits(max_concurrency, timeout);
  lane.set_max_concurrency(max_concurrency);
  route->timeout = timeout;
}

Route* Routes::find(std::string_view method, std::string_view path) {
  const auto index = router_.find(method, path);
  return index ? &routes_[*index] : nullptr;
}

std::map<std::string, std::string> Routes::origins() const {
  std::map<std::string, std::string> origins;
  for (const Route& route : routes_) {
    if (!route.origin.empty()) origins.emplace(route.lane.name(), route.origin);
  }
  return origins;
}

}  // namespace poolwatch::serving
