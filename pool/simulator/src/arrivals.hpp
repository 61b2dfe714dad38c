#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "event_queue.hpp"
#include "random_numbers.hpp"
#include "request.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::simulator {

/// Makes the requests, and owns them.
class Arrivals {
 public:
  explicit Arrivals(const Scenario& scenario);

  void set_traffic(Duration now, std::size_t route, const Traffic& traffic);
  Request& make_request(Duration now, std::size_t route);

  Duration next_due() const { return due_.next_due(); }
  /// The request that is due; null if it has been called off.
  Request* take(Duration now);
  void finish(Duration now, Request& request);

  std::vector<Latency> unfinished(Duration now) const;

 private:
  struct RouteArrivals {
    RandomNumbers random;
    Traffic traffic{};
    int clients = 0;      ///< That exist: after a change, the surplus leaves one by one.
    unsigned stream = 0;  ///< Counts the changes of traffic. An arrival from an earlier stream is ignored.
  };
  struct Due {
    enum class Cause { stream, client };
    Cause cause;
    std::size_t route;
    unsigned stream = 0;
  };

  void continue_stream(Duration now, std::size_t route);

  const std::size_t resource_count_;
  std::vector<RouteArrivals> routes_;
  EventQueue<Due> due_;
  std::deque<Request> requests_;
  std::vector<Request*> spare_;
  std::uint64_t made_ = 0;
};

}  // namespace poolwatch::simulator
