#pragma once

#include <deque>
#include <list>
#include <map>
#include <random>
#include <vector>

#include "control/dotnet_policy.hpp"

namespace dotnet_simulation {

using poolwatch::Reason;
using poolwatch::control::Duration;

struct Work {
  enum class Kind {
    compute,  ///< Shares the processors with other such work.
    sleep,
    wrapped_sleep,  ///< Ends at once, leaving a sleep in its worker's own deque.
    hidden_wait,    ///< Waits for an item that joins the global queue after `length`.
    declared_wait,  ///< The same, and tells the pool.
  };

  Kind kind{};
  Duration length{};
  double spread = 0;  ///< Each length is drawn from within this share of `length`.
};

struct GoalChange {
  Duration at{};
  int from = 0;
  int to = 0;
  Reason reason{};
};

/// A pool under a .NET policy, in virtual time. Equal seeds give equal runs.
class Simulator {
 public:
  /// The minimum starts at the processor count.
  explicit Simulator(poolwatch::control::DotnetPolicy::Settings settings);

  void post(const Work& work, int count);
  /// Replaces the stream of arrivals. A rate of 0 ends it.
  void stream(const Work& work, int per_second);
  void drop_queued_work() { queue_.clear(); }
  void set_limits(int min_threads, int max_threads);
  void run_for(Duration length);

  int goal() const { return goal_; }
  int threads() const { return static_cast<int>(busy_.size() + parked_since_.size()); }
  std::uint64_t completed() const { return census_.completed; }
  const std::vector<GoalChange>& changes() const { return changes_; }

 private:
  struct Running {
    Work::Kind kind{};
    Duration left{};  ///< `never` for a wait, until its item has run.
  };
  struct Queued {
    Work work{};
    Running* waiter = nullptr;  ///< If set, running this item only ends that wait.
  };

  Duration next_event() const;
  double speed(const Running& running) const;
  void advance_to(Duration time);
  void deliver_arrivals();
  int finish_items();
  void dispatch(int awake_workers);
  bool start(const Queued& item);
  void retire_idle_workers();
  void tick();
  int count(Work::Kind kind) const;
  double draw(double low, double high);

  int processors_;
  poolwatch::control::DotnetPolicy policy_;
  std::mt19937 random_;
  poolwatch::control::Census census_;  ///< Holds the time, the limits and the totals.
  int goal_;
  std::vector<GoalChange> changes_;

  std::deque<Queued> queue_;
  std::multimap<Duration, Queued> timers_;
  std::list<Running> busy_;
  std::deque<Duration> parked_since_;  ///< Oldest first.
  int computing_ = 0;

  Work streamed_{};
  Duration arrival_gap_{};
  Duration next_arrival_;
  Duration next_tick_;
};

}  // namespace dotnet_simulation
