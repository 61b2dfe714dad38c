#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string_view>
#include <vector>

#include "http/message.hpp"
#include "http/port.hpp"
#include "model/http_stats.hpp"
#include "work/routes.hpp"

namespace poolwatch::serving {

/// How a request ended.
struct Ending {
  Outcome outcome{};
  int status = 0;
  Clock::duration duration{};
  std::string_view error_type{};
};

/// When a request's answer is due. Linked into a list, which takes no memory, while its handler outlives it.
struct Deadline
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  explicit Deadline(Clock::time_point time) : time(time) {}
  Clock::time_point time;
};

/// The requests of one I/O thread. Only a scrape ever contends for the lock, which lets it see each request
/// either as active or as ended, and never as both or neither.
class RequestCounts {
 public:
  explicit RequestCounts(const std::deque<Route>& routes) : routes_(routes), tallies_(routes.size() + 1) {}

  void begin(const Route& route);
  /// For a request that begin() was called for.
  void end(const Route& route, const Message& message, const Ending& ending);
  /// For one that never reached the pool. The route is null if it has none.
  void turn_away(const Route* route, const Message& message, const Ending& ending);

  /// For a handler that runs on after its request has ended, until it has ended too.
  void watch(const Route& route, Deadline& deadline);
  void forget(Deadline& deadline);

  void add_to(HttpStats& stats) const;
  std::int64_t active(const Route& route) const;

 private:
  struct Tally {
    std::int64_t active = 0;
    RouteRequests totals;
    std::vector<RequestSeries> ended;
    boost::intrusive::list<Deadline, boost::intrusive::constant_time_size<false>> outliving;
  };

  static std::size_t place_of(const Route* route) { return route ? route->index + 1 : 0; }
  void record(const Route* route, const Message& message, const Ending& ending);

  const std::deque<Route>& routes_;
  mutable std::mutex mutex_;
  std::vector<Tally> tallies_;  ///< One for requests without a route, then one for each route.
  Latencies latencies_;
};

}  // namespace poolwatch::serving
