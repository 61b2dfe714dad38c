// An exchange on its I/O thread. handler_call.cpp has its time in the pool.

#include "work/exchange.hpp"

#include <utility>

#include "http/connection.hpp"

namespace poolwatch::serving {

Exchange::Exchange(PoolBridge& bridge, Connection& connection, Route& route, Message message,
                   const AdmissionLimit::Ticket& ticket, Clock::duration timeout)
    : bridge_(bridge),
      route_(route),
      connection_(&connection),
      message_(std::move(message)),
      ticket_(ticket),
      deadline_(ticket.arrival + timeout) {}

void Exchange::begin(PoolBridge& bridge, Connection& connection, Route& route, Message message,
                     const AdmissionLimit::Ticket& ticket, Clock::duration timeout) {
  std::unique_ptr<Exchange> made(
      new Exchange(bridge, connection, route, std::move(message), ticket, timeout));
  connection.wait_for(*made, ticket.arrival, made->deadline_.time);
  bridge.counts_.begin(route);
  Exchange* const exchange = made.release();
  try {
    detail::submit(exchange->lane_state(), exchange);
  } catch (const PoolStopped&) {
    // It was discarded, and comes back like any other.
  } catch (const std::bad_alloc&) {  // The lane's queue could not grow.
    exchange->is_start_decided_ = true;
    exchange->refusal_ = &out_of_memory;
    exchange->discard();
  }
}

void Exchange::conclude() noexcept {
  if (!was_revoked_) route_.admission.release();
  if (!connection_) {
    --route_.abandoned;
    if (!was_revoked_) bridge_.counts_.forget(deadline_);
  } else if (refusal_) {
    refuse(*refusal_);
  } else {
    const Outcome outcome = error_type_.empty() ? Outcome::served : Outcome::failed;
    settle(outcome, response_.status, error_type_).respond(response_);
  }
}

void Exchange::on_deadline() {
  if (!abandon()) return refuse(expired);
  settle(Outcome::timed_out, 504).respond_with_error(504, "the deadline passed while the handler ran");
}

void Exchange::on_client_gone() noexcept {
  abandon();
  settle(Outcome::reset, client_gone_status);
}

bool Exchange::abandon() {
  ++route_.abandoned;
  if (is_start_decided_.exchange(true)) {
    bridge_.counts_.watch(route_, deadline_);
    stop_.request_stop();
    return true;
  }
  was_revoked_ = true;
  route_.admission.release();
  detail::revoke(lane_state(), *this);
  return false;
}

Connection& Exchange::settle(Outcome outcome, int status, std::string_view error_type) {
  const Clock::time_point now = Clock::now();
  bridge_.end_request(route_, message_, ticket_, {outcome, status, now - ticket_.arrival, error_type});
  // It may lie in the queue for long, and no connection limit covers it now.
  if (was_revoked_) message_.keep_only_method();
  return *std::exchange(connection_, nullptr);
}

void Exchange::refuse(const Refusal& refusal) {
  settle(refusal.outcome, 503).respond_with_error(503, refusal.reason);
}

}  // namespace poolwatch::serving
