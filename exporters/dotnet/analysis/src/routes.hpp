#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/route_of.hpp"
#include "model/runtime_stats.hpp"
#include "model/stacks.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// The requests under way on each route, and the routes of handlers that have no frame.
class Routes {
 public:
  static constexpr std::size_t most_routes = 1000;

  void add(const trace::RouteMatched& matched);
  void add(const trace::RouteFinished& finished);
  void add(const trace::RequestsActive& active);
  void add(trace::HistogramsExhausted /*event*/) { lacks_histograms_ = true; }
  void add(trace::Instant time, trace::ThreadId thread, const trace::RequestBegan& request);
  void add(const trace::HandlerFound& handler) { handlers_[{handler.route, handler.callee}] = handler.site; }
  void end_tick(trace::Instant time);
  /// The meters count from zero again.
  void restart();
  /// Threads may have begun requests that we did not hear of.
  void lose_requests() { last_request_.clear(); }

  /// The thread stands in this generated method, and has been in one request since before `time`.
  void learn_route(const std::string& inlined_handler, trace::ThreadId thread, trace::Instant time);
  Place place_of(const std::string& inlined_handler, const std::string& callee);
  /// Routes of inlined handlers whose methods are not known.
  std::vector<trace::HandlerFound> without_handler() const;

  /// As of the last tick, most active first.
  const std::vector<RouteObservation>& observations() const { return observations_; }

 private:
  struct Route {
    std::int64_t matched = 0;
    std::uint64_t finished = 0;
    Duration handler_time{};
    trace::RouteFinished in_tick{};
  };
  struct Request {
    trace::Instant began{};
    std::string path{};
  };

  Route* find(const std::string& route);
  RouteObservation observe(const std::string& name, const Route& route, Duration tick) const;

  std::map<std::string, Route> routes_;
  std::int64_t next_active_ = 0;  ///< On all routes, summed during a tick.
  bool lacks_histograms_ = false;
  std::optional<trace::Instant> last_tick_;
  std::vector<RouteObservation> observations_;

  std::unordered_map<trace::ThreadId, Request> last_request_;
  std::map<std::string, std::string> route_of_inlined_;
  std::map<std::pair<std::string, std::string>, std::optional<Site>> handlers_;  ///< By route and callee.
};

}  // namespace poolwatch::dotnet::analysis
