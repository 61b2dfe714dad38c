#include "engine.hpp"

#include <algorithm>
#include <utility>

#include "poolwatch/thread_pool.hpp"
#include "require.hpp"

namespace poolwatch::simulator {
namespace {

using namespace std::chrono_literals;

// The monitor's pace: usual, while workers fall asleep and get stand-ins, and after its doorbell.
constexpr Duration usual_tick = 2ms;
constexpr Duration alert_tick = 1ms;
constexpr Duration prompt_tick = 100us;
/// Ticks come early by up to this share, or they would keep step with even arrivals.
constexpr double tick_jitter = 0.1;

}  // namespace

Simulator::Engine::Engine(const Scenario& scenario, const Options& options)
    : discipline_(control::discipline_of(scenario.policy)),
      idle_timeout_(options.idle_timeout),
      controller_(control::make_controller(
          {scenario.policy, scenario.processors, options.min_threads, scenario.seed})),
      tick_random_(scenario.seed, 0),
      arrivals_(scenario),
      machine_(scenario.processors, scenario.routes.size()),
      queues_(scenario.routes.size(), discipline_.serves_lanes_fairly),
      monitor_view_(scenario.routes.size()),
      resources_(scenario.resources.begin(), scenario.resources.end()),
      census_{.min_threads = options.min_threads, .max_threads = options.max_threads},
      decision_{.goal = options.min_threads} {
  for (const Bottleneck& resource : scenario.resources) require(resource.capacity > 0, "a capacity below 1");
  for (std::size_t route = 0; route < scenario.routes.size(); ++route) {
    queues_[route].max_concurrency = scenario.routes[route].max_concurrency;
  }
}

std::vector<Latency> Simulator::Engine::run_for(Duration length) {
  require(length >= 0ns, "a negative time");
  for (const Duration end = now_ + length;;) {
    dispatch();
    const Duration computed = machine_.next_due(now_);
    const Duration retirement = next_retirement();
    const Duration next =
        std::max(now_, std::min({computed, client_departures_.next_due(), timers_.next_due(),
                                 arrivals_.next_due(), retirement, next_tick_}));
    machine_.pass(std::min(next, end) - now_);
    now_ = std::min(next, end);
    if (next >= end) return std::exchange(finished_, {});

    if (computed <= now_) {
      awake_.push_back(&machine_.take());
    } else if (client_departures_.next_due() <= now_) {
      lose_client();
    } else if (timers_.next_due() <= now_) {
      end_timer(*timers_.take());
    } else if (arrivals_.next_due() <= now_) {
      if (Request* request = arrivals_.take(now_)) arrive(*request);
    } else if (retirement <= now_) {
      parked_since_.pop_front();
      next_tick_ = now_;
    } else {
      tick();
    }
  }
}

/// Runs everything that takes no time.
void Simulator::Engine::dispatch() {
  for (;;) {
    while (!awake_.empty()) {
      Request& request = *awake_.back();
      awake_.pop_back();
      proceed(request);
    }
    if (queues_.empty() || busy_ >= goal()) return;
    const auto item = queues_.take(is_in_reserve());
    if (!item) return;
    start(*item);
  }
}

void Simulator::Engine::start(const QueuedItem& item) {
  if (!parked_since_.empty()) parked_since_.pop_back();
  ++busy_;
  ++census_.started;
  peak_threads_ = std::max(peak_threads_, threads());
  if (next_tick_ == never) tick_soon();
  if (item.kind == QueuedItem::Kind::completion) {
    --busy_;
    ++census_.completed;
    parked_since_.push_back(now_);
    wake(*item.request);
  } else {
    ++queues_[item.request->route].workers;
    if (item.kind == QueuedItem::Kind::new_work) begin_request(*item.request);
    item.request->blocked_in.reset();
    awake_.push_back(item.request);
  }
}

int Simulator::Engine::goal() const {
  const int stand_ins = discipline_.has_stand_ins ? monitor_view_.asleep() : 0;
  const int wanted = std::min(std::max(decision_.goal, census_.min_threads) + stand_ins, decision_.ceiling);
  return std::clamp(wanted, census_.min_threads, census_.max_threads);
}

bool Simulator::Engine::is_in_reserve() const {
  return busy_ >=
         census_.max_threads - std::min(census_.max_threads - census_.min_threads, discipline_.reserve);
}

Duration Simulator::Engine::next_retirement() const {
  const bool are_all_kept = discipline_.keeps_minimum && threads() <= census_.min_threads;
  return parked_since_.empty() || are_all_kept ? never : parked_since_.front() + idle_timeout_;
}

void Simulator::Engine::tick_soon() { next_tick_ = std::min(next_tick_, now_ + prompt_tick); }

void Simulator::Engine::tick() {
  monitor_view_.look(now_, census_);
  census_.now = now_;
  census_.threads = threads();
  census_.active = busy_;
  census_.runnable = busy_ - monitor_view_.asleep();
  census_.work_waiting = queues_.has_work(is_in_reserve());
  census_.process_cpu_time = machine_.used();
  count_lanes();
  if (discipline_.examines_waits) census_.futex_waiters = monitor_view_.futex_waiters(now_, resources_);

  const int before = decision_.goal;
  decision_ = controller_(census_);
  if (decision_.goal != before) goal_changes_.push_back({now_, before, decision_.goal, decision_.reason});
  queues_.apply(decision_);
  for (std::size_t lane = 0; lane < census_.lanes.size(); ++lane) monitor_view_.lanes[lane].ended = {};

  const Duration pace = discipline_.has_stand_ins && census_.newly_asleep > 0 ? alert_tick : usual_tick;
  const Duration gap = std::chrono::ceil<Duration>(pace * (1 - tick_jitter * tick_random_.uniform()));
  next_tick_ = busy_ == 0 && queues_.empty() ? never : now_ + gap;
}

void Simulator::Engine::count_lanes() {
  for (std::size_t index = 0; index < monitor_view_.lanes.size(); ++index) {
    const Queues::Lane& queue = queues_[index];
    control::LaneCensus& lane = monitor_view_.lanes[index];
    monitor_view_.settle(now_, index);
    lane.waiting = queue.waiting();
    lane.in_flight = queue.in_flight;
    lane.finished = queue.finished;
    lane.max_concurrency = queue.max_concurrency;
    lane.cpu_time = machine_.used_by(index);
    lane.runnable = queue.workers - lane.asleep;
  }
  census_.lanes = monitor_view_.lanes;
}

void Simulator::Engine::set_traffic(std::size_t route, const Traffic& traffic) {
  arrivals_.set_traffic(now_, route, traffic);
  queues_[route].max_concurrency = traffic.max_concurrency;
}

void Simulator::Engine::burst(std::size_t route, int count) {
  for (int made = 0; made < count; ++made) arrive(arrivals_.make_request(now_, route));
}

void Simulator::Engine::set_capacity(std::size_t resource, int capacity) {
  require(resource < resources_.size() && capacity > 0,
          "a resource that does not exist, or a capacity below 1");
  resources_[resource].capacity = capacity;
  wake_waiters(resources_[resource]);
}

void Simulator::Engine::set_thread_limits(int min, int max) {
  require(min >= 1 && min <= max && min <= ThreadPool::thread_ceiling,
          "a minimum below 1 or above the maximum");
  census_.min_threads = min;
  census_.max_threads = std::min(max, ThreadPool::thread_ceiling);
  tick();
}

Snapshot Simulator::Engine::snapshot() const {
  Snapshot all{.now = now_,
               .min_threads = census_.min_threads,
               .max_threads = census_.max_threads,
               .goal = goal(),
               .threads = threads(),
               .peak_threads = peak_threads_,
               .running = busy_ - monitor_view_.asleep(),
               .blocked = monitor_view_.asleep(),
               .completed = census_.completed,
               .cpu_time = machine_.used(),
               .routes = std::vector<RouteSnapshot>(monitor_view_.lanes.size())};
  queues_.describe(now_, all.routes);
  for (std::size_t index = 0; index < all.routes.size(); ++index) {
    RouteSnapshot& route = all.routes[index];
    route.blocked = monitor_view_.lanes[index].asleep;
    route.running = queues_[index].workers - route.blocked;
    route.cpu_time = machine_.used_by(index);
    route.blocked_time = monitor_view_.blocked_time(now_, index);
    all.queued += route.queued;
  }
  for (const ResourceQueue& resource : resources_) all.resources.push_back(resource.snapshot(now_));
  return all;
}

}  // namespace poolwatch::simulator
