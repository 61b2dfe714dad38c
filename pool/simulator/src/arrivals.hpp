#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "agenda.hpp"
#include "dice.hpp"
#include "simulator/simulator.hpp"
#include "visit.hpp"

namespace poolwatch::simulator {

/// Makes the requests, and owns them.
class Arrivals {
 public:
  explicit Arrivals(const Scenario& scenario);

  void set_traffic(Duration now, std::size_t route, const Traffic& traffic);
  Visit& make_visit(Duration now, std::size_t route);

  Duration next_due() const { return agenda_.next_due(); }
  /// The request that is due; null if it has been called off.
  Visit* take(Duration now);
  void finish(Duration now, Visit& visit);

  std::vector<Latency> unfinished(Duration now) const;

 private:
  struct Origin {
    Dice dice;
    Traffic traffic{};
    int clients = 0;      ///< That exist: after a change, the surplus leaves one by one.
    unsigned stream = 0;  ///< Counts the changes of traffic. An arrival from an earlier stream is void.
  };
  struct Due {
    enum class Cause { stream, client };
    Cause cause;
    std::size_t route;
    unsigned stream = 0;
  };

  void continue_stream(Duration now, std::size_t route);

  const std::size_t resource_count_;
  std::vector<Origin> origins_;
  Agenda<Due> agenda_;
  std::deque<Visit> visits_;
  std::vector<Visit*> spare_;
  std::uint64_t made_ = 0;
};

}  // namespace poolwatch::simulator
