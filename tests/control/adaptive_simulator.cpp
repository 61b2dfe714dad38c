#include "adaptive_simulator.hpp"

#include <algorithm>

namespace adaptive_simulation {
namespace {

using namespace std::chrono_literals;
using Kind = Step::Kind;

constexpr int processors = 2;
constexpr int max_threads = 1024;
constexpr Duration quantum = 500us;
constexpr Duration monitor_tick = 1ms;
constexpr Duration idle_timeout = 20s;

}  // namespace

void Simulator::set_load(std::size_t lane, Load load) {
  lanes_[lane].load = std::move(load);
  lanes_[lane].next_arrival = now_;
}

void Simulator::post(std::size_t lane, const std::vector<Step>& steps, int count) {
  for (int made = 0; made < count; ++made) {
    lanes_[lane].waiting.push_back({.lane = lane, .arrived = now_, .steps = {steps.begin(), steps.end()}});
  }
}

std::vector<Outcome> Simulator::run_for(Duration length) {
  std::vector<Outcome> outcomes(lane_count);
  for (const Duration end = now_ + length; now_ < end; now_ += quantum) {
    if (now_ % monitor_tick == 0ns) tick();
    arrive();
    dispatch();
    advance_workers();
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      outcomes[lane].peak_threads = std::max(outcomes[lane].peak_threads, threads());
      outcomes[lane].mean_in_flight += censuses_[lane].in_flight * (1.0 * quantum / length);
    }
  }
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    auto latencies = std::exchange(lanes_[lane].latencies, {});
    if (latencies.empty()) continue;
    std::ranges::sort(latencies);
    outcomes[lane].completed = static_cast<int>(latencies.size());
    outcomes[lane].per_second = outcomes[lane].completed / std::chrono::duration<double>(length).count();
    outcomes[lane].p99 = latencies[(latencies.size() - 1) * 99 / 100];
  }
  return outcomes;
}

Duration Simulator::draw(Duration mean, bool is_random) {
  const double factor = is_random ? std::exponential_distribution<>()(random_) : 1;
  return std::chrono::duration_cast<Duration>(mean * factor);
}

void Simulator::arrive() {
  for (std::size_t index = 0; index < lane_count; ++index) {
    Lane& lane = lanes_[index];
    while (lane.load.per_second > 0 && lane.next_arrival <= now_) {
      std::vector<Step> steps = lane.load.steps;
      for (Step& step : steps) step.length = draw(step.length, lane.load.is_random);
      post(index, steps, 1);
      lane.next_arrival +=
          draw(std::chrono::duration_cast<Duration>(1s / lane.load.per_second), lane.load.is_random);
    }
  }
  while (!awaiting_.empty() && awaiting_.begin()->first <= now_) {
    Request request = std::move(awaiting_.extract(awaiting_.begin()).mapped());
    lanes_[request.lane].continuations.push_back(std::move(request));
  }
}

void Simulator::dispatch() {
  const auto blocked = static_cast<int>(std::ranges::count(busy_, true, &Request::is_marked_blocked));
  while (std::ssize(busy_) < std::min(goal_ + blocked, max_threads) && start_one()) {
    if (!parked_since_.empty()) parked_since_.pop_back();
  }
  while (threads() > processors && !parked_since_.empty() && now_ - parked_since_.front() > idle_timeout) {
    parked_since_.pop_front();
  }
}

bool Simulator::start_one() {
  for (const std::size_t index : policy_.lane_order()) {
    Lane& lane = lanes_[index];
    const bool has_room = limit(index) == 0 || censuses_[index].in_flight < limit(index);
    auto& queue = lane.continuations.empty() && has_room ? lane.waiting : lane.continuations;
    if (queue.empty()) continue;
    if (&queue == &lane.waiting) ++censuses_[index].in_flight;
    busy_.push_front(std::move(queue.front()));
    queue.pop_front();
    return true;
  }
  return false;
}

void Simulator::advance_workers() {
  const auto computing = std::ranges::count_if(
      busy_, [](const Request& request) { return request.steps.front().kind == Kind::compute; });
  const Duration cpu_share = quantum * processors / std::max<std::ptrdiff_t>(computing, processors);
  for (auto request = busy_.begin(); request != busy_.end();) {
    if (advance(*request, cpu_share)) {
      ++request;
    } else {
      request = busy_.erase(request);
      parked_since_.push_back(now_);
    }
  }
}

/// False when the request leaves its worker.
bool Simulator::advance(Request& request, Duration cpu_share) {
  Step& step = request.steps.front();
  switch (step.kind) {
    case Kind::compute:
      censuses_[request.lane].cpu_time += cpu_share;
      step.length -= cpu_share;
      break;
    case Kind::await: {
      const Duration due = now_ + step.length;
      request.steps.pop_front();
      awaiting_.emplace(due, std::move(request));
      return false;
    }
    case Kind::use_dependency:
      if (!request.has_permit) {
        if (permits_in_use_ >= permits_) return true;
        request.has_permit = true;
        ++permits_in_use_;
        step.length = std::chrono::duration_cast<Duration>(step.length * slowdown_);
      }
      [[fallthrough]];
    case Kind::sleep: step.length -= quantum; break;
    case Kind::wait_for_signal:
      if (!is_signalled_) return true;
      break;
    case Kind::signal: is_signalled_ = true; break;
  }
  if (step.length > 0ns) return true;
  if (std::exchange(request.has_permit, false)) --permits_in_use_;
  request.steps.pop_front();
  if (!request.steps.empty()) return true;
  --censuses_[request.lane].in_flight;
  ++censuses_[request.lane].finished;
  lanes_[request.lane].latencies.push_back(now_ + quantum - request.arrived);
  return false;
}

void Simulator::tick() {
  poolwatch::control::Census census{.now = now_,
                                    .min_threads = processors,
                                    .max_threads = max_threads,
                                    .threads = threads(),
                                    .active = static_cast<int>(busy_.size()),
                                    .lanes = censuses_};
  for (std::size_t index = 0; index < lane_count; ++index) {
    auto& lane = censuses_[index];
    lane.blocked_time += std::exchange(lane.asleep, 0) * monitor_tick;
    lane.waiting = std::ssize(lanes_[index].waiting);
    const bool has_room = now_ == 0ns || limit(index) == 0 || lane.in_flight < limit(index);
    census.work_waiting |= !lanes_[index].continuations.empty() || (lane.waiting > 0 && has_room);
  }
  for (Request& request : busy_) {
    const Kind kind = request.steps.front().kind;
    const bool is_asleep = kind != Kind::compute && kind != Kind::await;
    if (!std::exchange(request.is_marked_blocked, is_asleep) && is_asleep) ++census.newly_asleep;
    ++(is_asleep ? censuses_[request.lane].asleep : census.runnable);
  }
  goal_ = policy_.step(census).goal;
}

}  // namespace adaptive_simulation
