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

void append_moves(std::vector<Move>& moves, const Stage& stage, Duration time) {
  using Kind = Move::Kind;
  switch (stage.action) {
    case Stage::Action::compute: moves.push_back({.kind = Kind::compute, .time = time}); break;
    case Stage::Action::next_item: moves.push_back({.kind = Kind::next_item}); break;
    case Stage::Action::pause: moves.push_back({Kind::pause, stage.blocking, 0, time}); break;
    case Stage::Action::hold:
      // A holder may sleep, but nobody waits for a turn on a timer.
      moves.push_back({Kind::acquire, stage.blocking == Blocking::sleep ? Blocking::hidden : stage.blocking,
                       stage.resource});
      moves.push_back({Kind::pause, stage.blocking, 0, time});
      moves.push_back({.kind = Kind::release, .resource = stage.resource});
      break;
  }
}

Duration draw_leaving(const std::vector<Impatience>& kinds, Dice& dice, Duration now) {
  if (kinds.empty()) return never;
  double rest = dice.uniform();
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
    origins_.push_back({Dice(scenario.seed, static_cast<std::uint32_t>(origins_.size() + 1))});
    set_traffic({}, origins_.size() - 1, traffic);
  }
}

void Arrivals::set_traffic(Duration now, std::size_t route, const Traffic& traffic) {
  require(route < origins_.size(), "a route that does not exist");
  require(traffic.rate >= 0 && traffic.rate <= highest_rate, "a rate below 0 or above 100 million");
  require(traffic.clients >= 0 && traffic.max_concurrency >= 0, "a negative count");
  for (const Stage& stage : traffic.stages) {
    require(stage.time.median >= Duration() && stage.time.sigma >= 0, "a negative time");
    require(stage.action != Stage::Action::hold || stage.resource < resource_count_,
            "a resource that does not exist");
  }
  Origin& origin = origins_[route];
  origin.traffic = traffic;
  ++origin.stream;
  for (; origin.clients < traffic.clients; ++origin.clients) agenda_.add(now, {Due::Cause::client, route});
  if (traffic.is_even && traffic.rate > 0) {
    agenda_.add(now, {Due::Cause::stream, route, origin.stream});
  } else {
    continue_stream(now, route);
  }
}

void Arrivals::continue_stream(Duration now, std::size_t route) {
  Origin& origin = origins_[route];
  if (origin.traffic.rate == 0) return;
  const double gaps = origin.traffic.is_even ? 1 : origin.dice.exponential();
  agenda_.add(now + Dice::bounded(std::chrono::duration<double>(gaps / origin.traffic.rate)),
              {Due::Cause::stream, route, origin.stream});
}

Visit* Arrivals::take(Duration now) {
  const Due due = agenda_.take();
  if (due.cause == Due::Cause::stream) {
    if (due.stream != origins_[due.route].stream) return nullptr;
    continue_stream(now, due.route);
  }
  Visit& visit = make_visit(now, due.route);
  visit.has_client = due.cause == Due::Cause::client;
  return &visit;
}

Visit& Arrivals::make_visit(Duration now, std::size_t route) {
  require(route < origins_.size(), "a route that does not exist");
  if (spare_.empty()) spare_.push_back(&visits_.emplace_back());
  Visit& visit = *spare_.back();
  spare_.pop_back();
  visit.is_live = true;
  visit.number = made_++;
  visit.route = route;
  visit.has_started = visit.is_abandoned = false;
  visit.has_client = false;
  visit.arrived = now;
  visit.next_move = 0;
  visit.moves.clear();
  Origin& origin = origins_[route];
  visit.client_leaves = draw_leaving(origin.traffic.impatience, origin.dice, now);
  for (const Stage& stage : origin.traffic.stages) {
    if (stage.chance < 1 && origin.dice.uniform() >= stage.chance) continue;
    append_moves(visit.moves, stage, origin.dice.draw(stage.time));
  }
  return visit;
}

void Arrivals::finish(Duration now, Visit& visit) {
  visit.is_live = false;
  spare_.push_back(&visit);
  if (!visit.has_client) return;
  Origin& origin = origins_[visit.route];
  if (origin.clients > origin.traffic.clients) {
    --origin.clients;
  } else {
    agenda_.add(now + client_turnaround, {Due::Cause::client, visit.route});
  }
}

std::vector<Latency> Arrivals::unfinished(Duration now) const {
  std::vector<Latency> latencies;
  for (const Visit& visit : visits_) {
    if (visit.is_live) latencies.push_back({visit.route, visit.arrived, now - visit.arrived});
  }
  return latencies;
}

}  // namespace poolwatch::simulator
