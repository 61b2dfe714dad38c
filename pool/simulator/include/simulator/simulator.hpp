#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "simulator/door.hpp"
#include "simulator/scenario.hpp"

namespace poolwatch::simulator {

struct Latency {
  std::size_t route = 0;
  Duration arrived{};
  Duration taken{};  ///< From arrival to the answer; for an unfinished request, to now.
};

struct GoalChange {
  Duration at{};
  int from = 0;
  int to = 0;
  Reason reason{};
};

struct RouteSnapshot {
  int running = 0;  ///< Workers.
  int blocked = 0;
  std::int64_t queued = 0;  ///< New requests and continuations.
  Duration oldest_queued_age{};
  int in_flight = 0;  ///< Requests between start and finish.
  int limit = 0;      ///< In force, set or discovered; 0 for none.
  bool held_by_limit = false;
  bool is_limit_in_doubt = false;  ///< It is a discovered one that may be a mistake.
  // Totals.
  std::uint64_t arrived = 0;
  std::uint64_t started = 0;
  std::uint64_t finished = 0;
  Duration cpu_time{};
  Duration blocked_time{};
};

struct ResourceSnapshot {
  int holders = 0;
  int waiters = 0;
  Duration held_time{};  ///< Total over holders: divide by capacity and time for its use.
};

struct Snapshot {
  Duration now{};
  int min_threads = 0;
  int max_threads = 0;
  int goal = 0;
  int threads = 0;
  int peak_threads = 0;
  int running = 0;
  int blocked = 0;
  std::int64_t queued = 0;
  std::uint64_t completed = 0;  ///< Work items, of which a request may take several.
  Duration cpu_time{};
  std::vector<RouteSnapshot> routes{};
  std::vector<ResourceSnapshot> resources{};
};

/// Runs the pool's real policy against a model of the scheduler, from a cold start. Run it in slices, to take
/// snapshots or to change something between them. The same calls give the same results. Simulators share
/// nothing, so each may have a thread.
///
/// It leaves out the cost of scheduling, of starting threads and of the monitor, and other processes.
class Simulator {
 public:
  /// Throws std::invalid_argument, here and below, for what no pool or route could be.
  explicit Simulator(const Scenario& scenario);
  Simulator(Simulator&&) noexcept;
  Simulator& operator=(Simulator&&) noexcept;
  ~Simulator();

  /// Before the first run. The door must outlive the runs.
  void set_door(Door& door);

  /// The requests that were answered meanwhile, in that order.
  std::vector<Latency> run_for(Duration length);

  /// For requests that arrive from now on.
  void set_traffic(std::size_t route, const Traffic& traffic);
  /// So many requests arrive now.
  void burst(std::size_t route, int count);
  void set_capacity(std::size_t resource, int capacity);
  void set_thread_limits(int min, int max);

  Snapshot snapshot() const;
  std::vector<Latency> unfinished() const;
  /// Of the policy's own goal, which leaves out stand-ins for blocked workers.
  const std::vector<GoalChange>& goal_changes() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace poolwatch::simulator
