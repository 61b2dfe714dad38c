#include "simulator/simulator.hpp"

#include "engine.hpp"
#include "poolwatch/detail/watching.hpp"
#include "poolwatch/thread_pool.hpp"
#include "require.hpp"

namespace poolwatch::simulator {
namespace {

Options options_of(const Scenario& scenario) {
  require(scenario.processors > 0, "a machine with no processor");
  require(scenario.routes.size() <= ThreadPool::max_lanes, "more routes than a pool has lanes");
  return detail::resolved({.policy = scenario.policy,
                           .min_threads = scenario.min_threads,
                           .max_threads = scenario.max_threads,
                           .processor_count = scenario.processors});
}

}  // namespace

Simulator::Simulator(const Scenario& scenario)
    : engine_(std::make_unique<Engine>(scenario, options_of(scenario))) {}
Simulator::Simulator(Simulator&&) noexcept = default;
Simulator& Simulator::operator=(Simulator&&) noexcept = default;
Simulator::~Simulator() = default;

void Simulator::set_door(Door& door) { engine_->set_door(door); }

std::vector<Latency> Simulator::run_for(Duration length) { return engine_->run_for(length); }

void Simulator::set_traffic(std::size_t route, const Traffic& traffic) {
  engine_->set_traffic(route, traffic);
}
void Simulator::burst(std::size_t route, int count) { engine_->burst(route, count); }
void Simulator::set_capacity(std::size_t resource, int capacity) {
  engine_->set_capacity(resource, capacity);
}
void Simulator::set_thread_limits(int min, int max) { engine_->set_thread_limits(min, max); }

Snapshot Simulator::snapshot() const { return engine_->snapshot(); }
std::vector<Latency> Simulator::unfinished() const { return engine_->unfinished(); }
const std::vector<GoalChange>& Simulator::goal_changes() const { return engine_->goal_changes(); }

}  // namespace poolwatch::simulator
