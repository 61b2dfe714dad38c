#include "work/pool_bridge.hpp"

#include <boost/asio/post.hpp>
#include <memory>
#include <utility>

#include "http/connection.hpp"
#include "work/exchange.hpp"

namespace poolwatch::serving {
namespace {

/// A request with a client holds a connection, and those are limited. This limits the others, which clients
/// that queue and reset in a loop could pile up behind a stuck worker.
constexpr int max_abandoned = 16'384;

}  // namespace

PoolBridge::~PoolBridge() {
  for (Exchange* exchange = returned_; exchange;) delete std::exchange(exchange, exchange->next);
}

void PoolBridge::set_limits(const ServerLimits& limits) {
  request_timeout_ = limits.request_timeout;
  max_queued_ = limits.max_queued;
  thread_.set_limits(limits.work);
}

void PoolBridge::add_to(exporters::HttpStats& stats) const {
  counts_.add_to(stats);
  stats.timers += pending_timers_;
  ++stats.io_threads;
}

void PoolBridge::serve(Connection& connection, Message message) {
  Route* const route = routes_.find(message.method(), message.path());
  if (!route || !has_room(*route)) {
    const Response response =
        route ? error_response(503, "this route's queue is full") : routes_.refusal(message.path());
    counts_.turn_away(route, message, {route ? Outcome::shed : Outcome::unrouted, response.status});
    return connection.respond(response);
  }

  std::chrono::milliseconds timeout = route->timeout;
  if (timeout == timeout.zero()) timeout = request_timeout_;
  open_batch(detail::Access::state(route->lane));
  Exchange::begin(*this, connection, *route, std::move(message), timeout);
}

void PoolBridge::on_unreadable(const Message& so_far, int status, Clock::duration spent) {
  const Outcome outcome = status == client_gone_status ? Outcome::reset : Outcome::malformed;
  counts_.turn_away(nullptr, so_far, {outcome, status, spent});
}

bool PoolBridge::has_room(const Route& route) const {
  return detail::waiting_work(detail::Access::state(route.lane)) < max_queued_ &&
         route.abandoned < max_abandoned;
}

void PoolBridge::open_batch(detail::LaneState& lane) {
  if (batch_) return;
  // This runs after the events that are ready now, and before the thread can sleep.
  boost::asio::post(thread_.context(), [this] { batch_.reset(); });
  batch_.emplace(lane);
}

void PoolBridge::take_back(Exchange* exchange) {
  Exchange* newest = returned_;
  do {
    exchange->next = newest;
  } while (!returned_.compare_exchange_weak(newest, exchange));
  // Only the first onto an empty stack calls the I/O thread. Whatever comes before that arrives rides along.
  if (!newest) boost::asio::post(thread_.context(), [this] { conclude_returned(); });
}

void PoolBridge::conclude_returned() {
  Exchange* oldest = nullptr;
  for (Exchange* exchange = returned_.exchange(nullptr); exchange;) {
    Exchange* const older = std::exchange(exchange->next, oldest);
    oldest = std::exchange(exchange, older);
  }
  while (oldest) std::unique_ptr<Exchange>(std::exchange(oldest, oldest->next))->conclude();
}

}  // namespace poolwatch::serving
