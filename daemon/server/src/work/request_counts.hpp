#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "diagnosis/http_stats.hpp"
#include "http/message.hpp"
#include "http/port.hpp"
#include "work/routes.hpp"

namespace poolwatch::serving {

using exporters::Outcome;

/// How a request ended.
struct Ending {
  Outcome outcome{};
  int status = 0;
  Clock::duration duration{};
  std::string_view error_type{};
};

/// The requests of one I/O thread. Only a scrape ever contends for the lock, which lets it see each request
/// either as active or as ended, and never as both or neither.
class RequestCounts {
 public:
  explicit RequestCounts(std::size_t routes) : tallies_(routes + 1) {}

  void begin(const Route& route);
  /// For a request that begin() was called for.
  void end(const Route& route, const Message& message, const Ending& ending);
  /// For one that never reached the pool. The route is null if it has none.
  void turn_away(const Route* route, const Message& message, const Ending& ending);

  void add_to(exporters::HttpStats& stats) const;
  std::int64_t active(const Route& route) const;

 private:
  struct Tally {
    std::int64_t active = 0;
    std::vector<exporters::RequestSeries> ended;
  };

  static std::size_t place_of(const Route* route) { return route ? route->index + 1 : 0; }
  void record(const Route* route, const Message& message, const Ending& ending);

  mutable std::mutex mutex_;
  std::vector<Tally> tallies_;  ///< One for requests without a route, then one for each route.
  exporters::Latencies latencies_;
};

}  // namespace poolwatch::serving
