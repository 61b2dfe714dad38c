#include "dotnet_simulator.hpp"

#include <algorithm>

namespace dotnet_simulation {
namespace {

using namespace std::chrono_literals;

constexpr Duration never = 1000h;
constexpr Duration idle_timeout = 20s;
constexpr Duration tick_period = 2ms;
constexpr Duration prompt_tick_delay = 100us;

Duration scaled(Duration duration, double factor) { return std::chrono::ceil<Duration>(duration * factor); }

}  // namespace

Simulator::Simulator(poolwatch::control::DotnetPolicy::Settings settings)
    : processors_(settings.processors),
      policy_(settings, settings.processors),
      random_(settings.seed),
      census_{.min_threads = settings.processors, .max_threads = 32767},
      goal_(settings.processors),
      next_arrival_(never),
      next_tick_(never) {}

void Simulator::post(const Work& work, int count) {
  queue_.insert(queue_.end(), count, {work});
  dispatch(0);
}

void Simulator::stream(const Work& work, int per_second) {
  streamed_ = work;
  arrival_gap_ = per_second > 0 ? Duration(1s) / per_second : never;
  next_arrival_ = per_second > 0 ? census_.now : never;
}

void Simulator::set_limits(int min_threads, int max_threads) {
  census_.min_threads = min_threads;
  census_.max_threads = max_threads;
  tick();
}

void Simulator::run_for(Duration length) {
  const Duration end = census_.now + length;
  while (census_.now < end) {
    advance_to(std::min(next_event(), end));
    deliver_arrivals();
    dispatch(finish_items());
    retire_idle_workers();
    if (census_.now >= next_tick_) tick();
  }
}

Duration Simulator::next_event() const {
  Duration next = std::min(next_arrival_, next_tick_);
  if (!timers_.empty()) next = std::min(next, timers_.begin()->first);
  if (!parked_since_.empty()) next = std::min(next, parked_since_.front() + idle_timeout);
  for (const Running& running : busy_) {
    next = std::min(next, census_.now + scaled(running.left, 1 / speed(running)));
  }
  return next;
}

double Simulator::speed(const Running& running) const {
  if (running.kind != Work::Kind::compute || computing_ <= processors_) return 1;
  return static_cast<double>(processors_) / computing_;
}

void Simulator::advance_to(Duration time) {
  const Duration elapsed = time - census_.now;
  for (Running& running : busy_) running.left -= scaled(elapsed, speed(running));
  census_.process_cpu_time += elapsed * std::min(computing_, processors_);
  census_.now = time;
}

void Simulator::deliver_arrivals() {
  for (; next_arrival_ <= census_.now; next_arrival_ += arrival_gap_) queue_.push_back({streamed_});
  for (; !timers_.empty() && timers_.begin()->first <= census_.now; timers_.erase(timers_.begin())) {
    queue_.push_back(timers_.begin()->second);
  }
}

int Simulator::finish_items() {
  const auto finished = busy_.remove_if([](const Running& running) { return running.left <= 0ns; });
  census_.completed += finished;
  return static_cast<int>(finished);
}

/// Gives out work up to the goal: first to `awake_workers`, then to the last parked, then to new threads.
void Simulator::dispatch(int awake_workers) {
  while (!queue_.empty() && std::ssize(busy_) < goal_) {
    if (awake_workers == 0) {
      if (!parked_since_.empty()) parked_since_.pop_back();
      ++awake_workers;
    }
    if (start(queue_.front())) --awake_workers;
    queue_.pop_front();
  }
  parked_since_.insert(parked_since_.end(), awake_workers, census_.now);
  computing_ = count(Work::Kind::compute);
  if (!busy_.empty()) next_tick_ = std::min(next_tick_, census_.now + tick_period);
}

/// Returns whether the item keeps its worker.
bool Simulator::start(const Queued& item) {
  ++census_.started;
  if (item.waiter != nullptr) {
    item.waiter->left = 0ns;
    ++census_.completed;
    return false;
  }
  const Work& work = item.work;
  const Duration length = scaled(work.length, draw(1 - work.spread, 1 + work.spread));
  Running& running = busy_.emplace_back(Running{work.kind, length});
  switch (work.kind) {
    case Work::Kind::compute:
    case Work::Kind::sleep: break;
    case Work::Kind::wrapped_sleep:
      ++census_.completed;
      ++census_.started;
      break;
    case Work::Kind::declared_wait:
      next_tick_ = std::min(next_tick_, census_.now + prompt_tick_delay);
      [[fallthrough]];
    case Work::Kind::hidden_wait:
      running.left = never;
      timers_.emplace(census_.now + length, Queued{.waiter = &running});
      break;
  }
  return true;
}

void Simulator::retire_idle_workers() {
  while (!parked_since_.empty() && parked_since_.front() + idle_timeout <= census_.now) {
    parked_since_.pop_front();
    next_tick_ = census_.now;
  }
}

void Simulator::tick() {
  census_.threads = threads();
  census_.active = static_cast<int>(busy_.size());
  census_.work_waiting = !queue_.empty();
  census_.declared_blocked = count(Work::Kind::declared_wait);
  const auto decision = policy_.step(census_);
  if (decision.goal != goal_) changes_.push_back({census_.now, goal_, decision.goal, decision.reason});
  goal_ = decision.goal;

  next_tick_ = busy_.empty() ? never : census_.now + scaled(tick_period, draw(0.9, 1));
  dispatch(0);
}

int Simulator::count(Work::Kind kind) const {
  return static_cast<int>(std::ranges::count(busy_, kind, &Running::kind));
}

double Simulator::draw(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

}  // namespace dotnet_simulation
