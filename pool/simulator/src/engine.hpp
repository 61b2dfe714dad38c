#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "agenda.hpp"
#include "arrivals.hpp"
#include "control/controller.hpp"
#include "dice.hpp"
#include "lookout.hpp"
#include "machine.hpp"
#include "queues.hpp"
#include "simulator/simulator.hpp"
#include "turnstile.hpp"

namespace poolwatch::simulator {

/// Jumps from one event to the next. Workers are only counted: a busy one is known by its visit.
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
  void start(const Ticket& ticket);
  Duration next_retirement() const;
  void hasten_tick();
  void tick();
  void count_lanes();
  int goal() const;
  bool is_in_reserve() const;
  int threads() const { return busy_ + static_cast<int>(parked_since_.size()); }

  // clients.cpp: requests that arrive, are refused, lose their client and end.
  void arrive(Visit& visit);
  void begin_request(Visit& visit);
  void lose_client();
  void end_request(Visit& visit);

  // moves.cpp: a visit on its worker.
  void proceed(Visit& visit);
  void begin_wait(Visit& visit);
  void end_wait(Visit& visit);
  void end_timer(Visit& visit);
  void wake(Visit& visit);
  void call_waiters(Turnstile& turnstile);
  void end_item(Visit& visit);

  const control::Discipline discipline_;
  const Duration idle_timeout_;
  control::Controller controller_;
  Dice tick_dice_;
  Arrivals arrivals_;
  Machine machine_;
  Queues queues_;
  Lookout lookout_;
  std::vector<Turnstile> turnstiles_;
  Agenda<Visit*> timers_;
  Agenda<std::pair<Visit*, std::uint64_t>> leavings_;  ///< With its number, since a visit is reused.
  Door* door_ = nullptr;
  std::vector<Visit*> awake_;  ///< On a worker, with moves to make at this instant.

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
