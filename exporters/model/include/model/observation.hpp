#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/http_stats.hpp"
#include "model/process_stats.hpp"
#include "model/relief.hpp"
#include "model/runtime_stats.hpp"
#include "model/stacks.hpp"
#include "model/time.hpp"
#include "model/verdict.hpp"

/// All that the diagnosis knows of a pool. What a source cannot know is absent or empty, never zero.
namespace poolwatch {
inline namespace model {

/// How a pool gets more workers when those that it has are blocked.
enum class Growth : std::uint8_t {
  unknown,
  never,    ///< It has a fixed number.
  slowly,   ///< About one a second above its minimum, as .NET's.
  at_once,  ///< It replaces each blocked worker.
};

struct WorkerStates {
  int running = 0;  ///< In an item, and runnable.
  int blocked = 0;  ///< In an item, and asleep.

  int active() const { return running + blocked; }
};

inline std::optional<int> idle_workers(std::optional<int> threads,
                                       const std::optional<WorkerStates>& workers) {
  return threads && workers ? std::optional(std::max(*threads - workers->active(), 0)) : std::nullopt;
}

struct TimeBuckets {
  std::vector<double> bounds{};         ///< Upper bounds in seconds, inclusive.
  std::vector<std::uint64_t> counts{};  ///< Not cumulative. One more than the bounds, for what exceeds them.
  Duration sum{};
};

struct LaneObservation {
  std::string name{};
  std::string origin{};    ///< As "report.cpp:88": where the lane was made, or its items were submitted.
  std::string waits_in{};  ///< The kernel function that most of its blocked workers sleep in.

  std::int64_t queued = 0;
  Duration oldest_queued_age{};
  WorkerStates workers{};

  int max_concurrency = 0;       ///< The limit that was set; 0 for none.
  int limit = 0;                 ///< The limit in force, set or discovered; 0 for none.
  bool held_by_limit = false;    ///< Work is queued and the limit is reached.
  bool is_limit_shared = false;  ///< `limit` is for this lane and others together.

  std::uint64_t submitted = 0;
  std::uint64_t started = 0;  ///< The part of `submitted` that has begun to run.
  std::uint64_t completed = 0;
  Duration cpu_time{};
  Duration blocked_time{};  ///< Summed over workers.

  /// How long ago the deadline passed of the handler that is furthest past it and still runs.
  Duration overdue_for{};
  std::optional<RouteRequests> requests{};  ///< Only of a lane that is a server's route.

  std::optional<TimeBuckets> queue_wait{};
  std::optional<TimeBuckets> run_time{};
};

/// Something with a name that work waits for: a lock, a pool of connections, an upstream service.
struct ResourceObservation {
  /// What one lane took at one site, and has not given back.
  struct Holding {
    Place place{};
    int count = 0;
    Duration longest{};
  };

  std::string name{};
  WaitKind kind = WaitKind::permit;
  std::optional<int> capacity{};
  int in_use = 0;
  int waiters = 0;
  /// Since a unit was last free or given back. Absent while one is free.
  std::optional<Duration> full_for{};
  std::vector<Holding> holders{};  ///< Largest first.
  std::uint64_t acquired = 0;      ///< Total.
  Duration wait_time{};            ///< Total, of the waits that have ended.
};

/// Of a source that learns its workers' states from their stacks, and so knows best when it needs new ones.
struct OwnStacks {
  std::shared_ptr<const Stacks> latest{};  ///< Null once they may no longer be true.
  bool wants_new = false;
};

/// One reading of one pool.
struct Observation {
  /// Changes when the totals begin again, as after a restart of the process.
  std::uint64_t incarnation = 0;
  /// When the totals were read, on any steady clock, if that was not just now. Rates are worked out by it.
  std::optional<Duration> read_at{};

  std::string policy{};   ///< Only to be shown.
  std::string runtime{};  ///< The version of .NET, as "9.0.4".
  std::string caveat{};   ///< A sentence on what the source cannot tell just now. It ends the advice.
  Growth growth = Growth::unknown;
  std::optional<int> processors{};
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
  bool max_is_inferred = false;    ///< From a pool that stopped growing while work waited.
  std::optional<int> goal{};       ///< How many workers may be active now.
  std::optional<int> available{};  ///< The maximum less the active workers.
  int reserved = 0;                ///< How many of the maximum are kept from named lanes that hold workers.

  std::optional<int> threads{};
  std::optional<WorkerStates> workers{};  ///< The other threads are idle.
  std::optional<int> dedicated_threads{};
  std::optional<OwnStacks> own_stacks{};

  std::optional<std::int64_t> queued{};
  std::optional<Duration> oldest_queued_age{};
  /// Where `queued` is unknown: for how long the pool has had no worker to spare.
  Duration exhausted_for{};
  /// Open connections of clients, accepted or not. In .NET most requests of a backlog wait there, unqueued.
  std::optional<int> client_connections{};
  std::optional<std::uint64_t> completed{};

  // Totals.
  std::map<std::string, std::uint64_t> adjustments{};  ///< Changes of the goal, by reason.
  std::optional<std::uint64_t> unobserved_exceptions{};
  std::optional<std::uint64_t> thread_start_failures{};
  std::optional<std::uint64_t> thread_state_failures{};  ///< Readings of /proc that failed.

  /// In order of creation. Within an incarnation, lanes are only ever added.
  std::vector<LaneObservation> lanes{};
  std::vector<ResourceObservation> resources{};

  std::vector<RouteObservation> routes{};  ///< Most active first.
  bool routes_are_kept = false;            ///< They are read all the time, and not in short windows.

  // Of a saved file of counters, which has no totals of the process and too little to judge by.
  std::optional<double> cpu_percent{};        ///< Since the last reading; 100 is all of the processors.
  std::optional<Verdict> recorded_verdict{};  ///< What poolwatch concluded at the time.

  std::optional<Relief> relief{};
  std::optional<GcStats> gc{};
  std::optional<ProcessStats> process{};
  std::shared_ptr<const HttpStats> http{};  ///< Of the server around the pool.
};

}  // namespace model
}  // namespace poolwatch
