#include "work/work_port.hpp"

#include <utility>
#include <vector>

namespace poolwatch::serving {

WorkPort::WorkPort(const Address& address, int io_threads, Routes& routes, DescriptorReserve& reserve,
                   Log& log)
    : routes_(routes) {
  std::vector<IoThread*> threads(io_threads);
  for (IoThread*& thread : threads) thread = &bridges_.emplace_back(routes, port_, log).thread();
  listener_.emplace(address, Listener::Role::work, std::move(threads), port_, reserve, log);
}

void WorkPort::start() {
  listener_->start();
  IoThread& first = bridges_.front().thread();
  memory_return_.emplace(first.context(), port_).start();
  first.on_failed_event([this] { memory_return_->start(); });
  for (PoolBridge& bridge : bridges_) bridge.start();
}

bool WorkPort::drain(Clock::time_point deadline) {
  // A slow client may take this long to send, to read and to leave, and still not use up the grace period.
  const Clock::duration patience = (deadline - Clock::now()) / 4;
  for (PoolBridge& bridge : bridges_) bridge.thread().drain(patience);
  listener_->close();
  return port_.wait_until_deserted(deadline);
}

void WorkPort::give_up() {
  constexpr std::chrono::milliseconds time_to_answer{250};
  for (PoolBridge& bridge : bridges_) bridge.thread().expire_all();
  port_.wait_until_deserted(Clock::now() + time_to_answer);
}

void WorkPort::stop() {
  for (PoolBridge& bridge : bridges_) bridge.thread().stop();
}

void WorkPort::set_limits(const ServerLimits& limits) {
  port_.set_max_connections(limits.work.max_connections);
  for (PoolBridge& bridge : bridges_) bridge.set_limits(limits);
}

void WorkPort::set_access_log(bool is_on) {
  for (PoolBridge& bridge : bridges_) bridge.set_access_log(is_on);
}

HttpStats WorkPort::stats() const {
  const Port::Counts counts = port_.counts();
  HttpStats stats{.connections = counts.open,
                  .connections_accepted = counts.accepted,
                  .connections_refused = counts.refused,
                  .connections_timed_out = counts.timed_out,
                  .accept_failures = counts.accept_failures};
  for (const PoolBridge& bridge : bridges_) bridge.add_to(stats);
  return stats;
}

std::map<std::string, std::int64_t> WorkPort::unanswered() const {
  std::map<std::string, std::int64_t> counts;
  for (const PoolBridge& bridge : bridges_) {
    for (const Route& route : routes_.all()) counts[route.lane.name()] += bridge.counts().active(route);
  }
  return counts;
}

}  // namespace poolwatch::serving
