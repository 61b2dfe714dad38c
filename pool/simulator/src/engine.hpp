#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "arrivals.hpp"
#include "control/controller.hpp"
#include "event_queue.hpp"
#include "machine.hpp"
#include "monitor_view.hpp"
#include "queues.hpp"
#include "random_numbers.hpp"
#include "resource_queue.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::simulator {

/// Jumps from one event to the next. Workers are only counted: a busy one is known by its request.
class Simulator::Engine {
 public:
  /// `options` are the scenario's, with their defaults filled in.
  Engine(const Scenario& scenario, const Options& options);

  void set_door(Door& door) { door_ = &door; }
  std::vector<Latency> run_for(Duration length);
  void set_traffic(std::size_t route, const Traffic& traffic);
  void burst(std::size_t route, int count);
  void set_capacity(std::size_t resource, int capacity);
  void set_thread_limits(int min, int max);

  Snapshot snapshot() const;
  std::vector<Latency> unfinished() const { return arrivals_.unfinished(now_); }
  const std::vector<GoalChange>& goal_changes() const { return goal_changes_; }

 private:
  // engine.cpp: the clock, the workers and the monitor.
  void dispatch();
  void start(const QueuedItem& item);
  Duration next_retirement() const;
  void tick_soon();
  void tick();
  void count_lanes();
  int goal() const;
  bool is_in_reserve() const;
  int threads() const { return busy_ + static_cast<int>(parked_since_.size()); }

  // clients.cpp: requests that arrive, are refused, lose their client and end.
  void arrive(Request& request);
  void begin_request(Request& request);
  void lose_client();
  void end_request(Request& request);

  // steps.cpp: a request on its worker.
  void proceed(Request& request);
  void begin_wait(Request& request);
  void end_wait(Request& request);
  void end_timer(Request& request);
  void wake(Request& request);
  void wake_waiters(ResourceQueue& resource);
  void end_item(Request& request);

  const control::Discipline discipline_;
  const Duration idle_timeout_;
  control::Controller controller_;
  RandomNumbers tick_random_;
  Arrivals arrivals_;
  Machine machine_;
  Queues queues_;
  MonitorView monitor_view_;
  std::vector<ResourceQueue> resources_;
  EventQueue<Request*> timers_;
  EventQueue<std::pair<Request*, std::uint64_t>>
      client_departures_;  ///< With its number, since a request is reused.
  Door* door_ = nullptr;
  std::vector<Request*> awake_;  ///< On a worker, with steps to take at this instant.

  Duration now_{};
  Duration next_tick_ = never;
  control::Census census_;  ///< Holds the limits and the totals between ticks.
  control::Decision decision_;
  int busy_ = 0;
  int peak_threads_ = 0;
  std::deque<Duration> parked_since_;  ///< The longest parked first.
  std::vector<Latency> finished_;
  std::vector<GoalChange> goal_changes_;
};

}  // namespace poolwatch::simulator
