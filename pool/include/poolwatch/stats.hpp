#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "poolwatch/options.hpp"

namespace poolwatch {

struct Histogram {
  /// Upper bounds in seconds, inclusive. A later release may add some.
  static constexpr std::array bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                     0.1,    0.25,    0.5,    1.0,   2.5,    5.0,   10.0, 30.0};

  /// Not cumulative. The last one counts what exceeds every bound.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  std::chrono::nanoseconds sum{};
};

struct LaneStats {
  std::string name{};
  /// As "report.cpp:88": where the lane was registered. For the default lane, where most of the items that
  /// its workers are stuck in were submitted; empty if there are none.
  std::string origin{};
  /// The kernel function that most of its blocked workers sleep in; empty if unknown.
  std::string waits_in{};

  std::int64_t queued = 0;
  std::chrono::nanoseconds oldest_queued_age{};
  int running = 0;  ///< Workers that are runnable in this lane's work.
  int blocked = 0;  ///< Workers that are asleep in this lane's work.

  int max_concurrency = 0;     ///< The limit that was set; 0 for none.
  int limit = 0;               ///< The limit in force, set or discovered; 0 for none.
  bool held_by_limit = false;  ///< Work is queued and the limit is reached.

  std::uint64_t submitted = 0;              ///< New work, not its children or continuations.
  std::uint64_t started = 0;                ///< The part of `submitted` that has begun to run.
  std::uint64_t completed = 0;              ///< Work items, children and continuations included.
  std::chrono::nanoseconds cpu_time{};      ///< Sampled.
  std::chrono::nanoseconds blocked_time{};  ///< Sampled, and summed over workers.
  /// Of new work: exact for HTTP requests, sampled for bare items.
  Histogram queue_wait{};
  Histogram run_time{};
  /// `limit` is a discovered one for this lane and others together.
  bool is_limit_shared = false;
};

/// A reading of one pool. Counts are exact while the pool stands still, and totals never fall.
struct Stats {
  std::string name{};
  Policy policy{};
  int processor_count = 0;
  std::string processor_count_source{};  ///< Such as "affinity" or "cgroup v2 quota".

  int min_threads = 0;
  int max_threads = 0;
  int goal = 0;       ///< How many workers may be active now.
  int available = 0;  ///< `max_threads` less the active workers, as .NET's GetAvailableThreads.
  int reserved = 0;   ///< How many of `max_threads` are kept from named lanes that already hold workers.

  int threads = 0;  ///< running + blocked + idle. Dedicated threads are not among them.
  int running = 0;
  int blocked = 0;
  int idle = 0;
  int dedicated_threads = 0;

  std::int64_t queued = 0;
  std::chrono::nanoseconds oldest_queued_age{};
  std::uint64_t completed = 0;

  std::map<Reason, std::uint64_t> adjustments{};  ///< Changes of the goal. Holds every reason.
  std::uint64_t unobserved_exceptions = 0;
  std::uint64_t thread_start_failures = 0;
  std::uint64_t thread_state_failures = 0;  ///< Readings of /proc that failed.

  /// In order of creation. The first is the lane "default".
  std::vector<LaneStats> lanes{};
};

}  // namespace poolwatch
