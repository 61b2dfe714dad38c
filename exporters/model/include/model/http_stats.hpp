#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/latencies.hpp"

namespace poolwatch {
inline namespace model {

/// What became of a request on the work port. Each has exactly one.
enum class Outcome {
  served,     ///< Its handler answered, with any status.
  failed,     ///< Its handler threw.
  shed,       ///< Refused at once: a full queue, or a server that is draining.
  expired,    ///< Its deadline passed in the queue. It never ran.
  timed_out,  ///< Its deadline passed while it ran.
  reset,      ///< Its client left before the answer. The status is 499, as in ASP.NET Core.
  unrouted,   ///< No route has that path and method.
  malformed,  ///< Not valid HTTP, too large, or too slow in coming.
};

/// Request durations, in buckets that are the union of ASP.NET Core's and prometheus-net's, so that a request
/// is counted once and both histograms follow exactly.
struct RequestDurations {
  /// Upper bounds in seconds, inclusive.
  static constexpr std::array bounds{0.001, 0.002, 0.004, 0.005, 0.008, 0.01,  0.016, 0.025, 0.032,  0.05,
                                     0.064, 0.075, 0.1,   0.128, 0.25,  0.256, 0.5,   0.512, 0.75,   1.0,
                                     1.024, 2.048, 2.5,   4.096, 5.0,   7.5,   8.192, 10.0,  16.384, 32.768};

  /// The index into `counts`. A linear search, since most requests end in the first few buckets.
  static std::size_t bucket(std::chrono::duration<double> duration) {
    const auto fits = [&](double bound) { return duration.count() <= bound; };
    return static_cast<std::size_t>(std::ranges::find_if(bounds, fits) - bounds.begin());
  }

  RequestDurations& operator+=(const RequestDurations& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    sum += other.sum;
    return *this;
  }

  /// Not cumulative. The last one counts what exceeds every bound.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  std::chrono::nanoseconds sum{};
};

/// The finished requests of one kind. Every string becomes a label value, so none may come from a client.
struct RequestSeries {
  std::string method{};  ///< "_OTHER" for an unknown one.
  std::string route{};   ///< The template; empty where none matched.
  int status = 0;
  std::string protocol = "1.1";
  std::string error_type{};  ///< The exception's type; empty without one.
  Outcome outcome{};
  RequestDurations durations{};
};

/// Totals of the requests for one route.
struct RouteRequests {
  std::uint64_t arrived = 0;
  std::uint64_t refused = 0;  ///< Those whose outcome is `shed`.
};

/// A reading of the server around a pool. Requests and connections are those of the work port.
struct HttpStats {
  /// Entries of one kind are added up, so each I/O thread may bring its own.
  std::vector<RequestSeries> requests{};
  Latencies latencies{};  ///< Of all of them.
  /// By lane: how long ago the deadline passed of the handler that is furthest past it and still runs.
  std::map<std::string, std::chrono::nanoseconds> overdue{};
  std::map<std::string, RouteRequests> by_lane{};
  std::int64_t active_requests = 0;
  std::int64_t connections = 0;
  int io_threads = 0;
  std::int64_t timers = 0;  ///< Pending.

  std::uint64_t connections_accepted = 0;
  std::uint64_t connections_refused = 0;    ///< At the connection limit.
  std::uint64_t connections_timed_out = 0;  ///< Dropped for reading, writing or idling too long.
  std::uint64_t accept_failures = 0;
  std::uint64_t dropped_log_lines = 0;
};

}  // namespace model
}  // namespace poolwatch
