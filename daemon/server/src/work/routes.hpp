#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "http/router.hpp"
#include "poolwatch/detail/workers.hpp"
#include "poolwatch/server.hpp"
#include "server/admission_limit.hpp"

namespace poolwatch::serving {

using AnyHandler = std::variant<Server::Handler, Server::AsyncHandler>;

/// How many of the lane's requests are queued in it, or wait for a named resource that it holds too.
AdmissionLimit::Waiters count_waiting(Lane lane, detail::PoolId pool);

struct Route {
  Route(std::size_t index, std::string_view method, std::string_view pattern, AnyHandler handler, Lane lane,
        detail::PoolId pool, RouteOptions options)
      : index(index),
        method(method),
        pattern(pattern),
        handler(std::move(handler)),
        lane(lane),
        origin(std::move(options.origin)),
        timeout(options.timeout),
        admission([lane, pool] { return count_waiting(lane, pool); }) {}

  std::size_t index;
  std::string method;
  std::string pattern;
  AnyHandler handler;
  Lane lane;
  std::string origin;
  std::atomic<std::chrono::milliseconds> timeout;  ///< 0: the server's.
  /// Requests that have no client any more, and that the pool has not let go of yet.
  std::atomic<int> abandoned = 0;
  /// The policies that imitate .NET starve as .NET does, so their admission limit hears of no loss.
  bool sheds_overload = false;
  AdmissionLimit admission;
};

/// The work port's routes. They are added before any other thread looks.
class Routes {
 public:
  Lane add(ThreadPool& pool, std::string_view method, std::string_view pattern, AnyHandler handler,
           RouteOptions options, std::source_location where);
  void use(Middleware middleware) { middleware_.push_back(std::move(middleware)); }
  void set_limits(Lane lane, int max_concurrency, std::chrono::milliseconds timeout);

  /// Null if there is none; refusal() then has the answer.
  Route* find(std::string_view method, std::string_view path);
  Response refusal(std::string_view path) const { return router_.refusal(path); }

  const std::deque<Route>& all() const { return routes_; }
  const std::vector<Middleware>& middleware() const { return middleware_; }
  /// By lane name, the origins that were given in place of a line of C++.
  std::map<std::string, std::string> origins() const;

 private:
  Router router_;
  std::deque<Route> routes_;
  std::vector<Middleware> middleware_;
};

}  // namespace poolwatch::serving
