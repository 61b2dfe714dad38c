#include "arrivals.hpp"

#include <cmath>

#include "require.hpp"

namespace poolwatch::simulator {
namespace {

/// From an answer to its client's next request: about a round trip on loopback. It also keeps time moving.
constexpr Duration client_turnaround = std::chrono::microseconds(50);
/// The clock counts nanoseconds, and must move between arrivals.
constexpr double highest_rate = 1e8;
/// The 99th percentile of the standard normal distribution.
constexpr double normal_p99 = 2.3263478740;

void append_steps(std::vector<Step>& steps, const Stage& stage, Duration time) {
  using Kind = Step::Kind;
  switch (stage.action) {
    case Stage::Action::compute: steps.push_back({.kind = Kind::compute, .time = time}); break;
    case Stage::Action::next_item: steps.push_back({.kind = Kind::next_item}); break;
    case Stage::Action::pause: steps.push_back({Kind::pause, stage.blocking, 0, time}); break;
    case Stage::Action::hold:
      // A holder may sleep, but a wait for the resource is never a timer.
      steps.push_back({Kind::acquire, stage.blocking == Blocking::sleep ? Blocking::hidden : stage.blocking,
                       stage.resource});
      steps.push_back({Kind::pause, stage.blocking, 0, time});
      steps.push_back({.kind = Kind::release, .resource = stage.resource});
      break;
  }
}

Duration draw_leaving(const std::vector<Impatience>& kinds, RandomNumbers& random, Duration now) {
  if (kinds.empty()) return never;
  double rest = random.uniform();
  for (const Impatience& kind : kinds) {
    rest -= kind.share;
    if (rest < 0) return now + kind.time;
  }
  return never;
}

}  // namespace

Time Time::with_p99(Duration median, Duration p99) {
  require(median > Duration() && p99 >= median, "a p99 below the median, or a median of 0");
  return {median, std::log(std::chrono::duration<double>(p99) / median) / normal_p99};
}

Arrivals::Arrivals(const Scenario& scenario) : resource_count_(scenario.resources.size()) {
  for (const Traffic& traffic : scenario.routes) {
    routes_.push_back({RandomNumbers(scenario.seed, static_cast<std::uint32_t>(routes_.size() + 1))});
    set_traffic({}, routes_.size() - 1, traffic);
  }
}

void Arrivals::set_traffic(Duration now, std::size_t route, const Traffic& traffic) {
  require(route < routes_.size(), "a route that does not exist");
  require(traffic.rate >= 0 && traffic.rate <= highest_rate, "a rate below 0 or above 100 million");
  require(traffic.clients >= 0 && traffic.max_concurrency >= 0, "a negative count");
  for (const Stage& stage : traffic.stages) {
    require(stage.time.median >= Duration() && stage.time.sigma >= 0, "a negative time");
    require(stage.action != Stage::Action::hold || stage.resource < resource_count_,
            "a resource that does not exist");
  }
  RouteArrivals& arrivals = routes_[route];
  arrivals.traffic = traffic;
  ++arrivals.stream;
  for (; arrivals.clients < traffic.clients; ++arrivals.clients) due_.add(now, {Due::Cause::client, route});
  if (traffic.is_even && traffic.rate > 0) {
    due_.add(now, {Due::Cause::stream, route, arrivals.stream});
  } else {
    continue_stream(now, route);
  }
}

void Arrivals::continue_stream(Duration now, std::size_t route) {
  RouteArrivals& arrivals = routes_[route];
  if (arrivals.traffic.rate == 0) return;
  const double gaps = arrivals.traffic.is_even ? 1 : arrivals.random.exponential();
  due_.add(now + RandomNumbers::bounded(std::chrono::duration<double>(gaps / arrivals.traffic.rate)),
           {Due::Cause::stream, route, arrivals.stream});
}

Request* Arrivals::take(Duration now) {
  const Due due = due_.take();
  if (due.cause == Due::Cause::stream) {
    if (due.stream != routes_[due.route].stream) return nullptr;
    continue_stream(now, due.route);
  }
  Request& request = make_request(now, due.route);
  request.has_client = due.cause == Due::Cause::client;
  return &request;
}

Request& Arrivals::make_request(Duration now, std::size_t route) {
  require(route < routes_.size(), "a route that does not exist");
  if (spare_.empty()) spare_.push_back(&requests_.emplace_back());
  Request& request = *spare_.back();
  spare_.pop_back();
  request.is_live = true;
  request.number = made_++;
  request.route = route;
  request.has_started = request.is_abandoned = false;
  request.has_client = false;
  request.arrived = now;
  request.next_step = 0;
  request.steps.clear();
  RouteArrivals& arrivals = routes_[route];
  request.client_leaves = draw_leaving(arrivals.traffic.impatience, arrivals.random, now);
  for (const Stage& stage : arrivals.traffic.stages) {
    if (stage.chance < 1 && arrivals.random.uniform() >= stage.chance) continue;
    append_steps(request.steps, stage, arrivals.random.draw(stage.time));
  }
  return request;
}

void Arrivals::finish(Duration now, Request& request) {
  request.is_live = false;
  spare_.push_back(&request);
  if (!request.has_client) return;
  RouteArrivals& arrivals = routes_[request.route];
  if (arrivals.clients > arrivals.traffic.clients) {
    --arrivals.clients;
  } else {
    due_.add(now + client_turnaround, {Due::Cause::client, request.route});
  }
}

std::vector<Latency> Arrivals::unfinished(Duration now) const {
  std::vector<Latency> latencies;
  for (const Request& request : requests_) {
    if (request.is_live) latencies.push_back({request.route, request.arrived, now - request.arrived});
  }
  return latencies;
}

}  // namespace poolwatch::simulator
