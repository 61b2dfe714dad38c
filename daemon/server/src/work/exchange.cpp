#include "work/exchange.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>
#include <functional>
#include <typeinfo>
#include <utility>

#include "http/connection.hpp"

namespace poolwatch::serving {
namespace {

/// co_spawn sends a coroutine that never suspended to the back of the queue before it reports the end. That
/// would keep a finished answer behind a backlog, so we tell Asio that the coroutine has been away already.
boost::asio::awaitable<Response> ending_in_place(boost::asio::awaitable<Response> handler) {
  bool& has_suspended = co_await boost::asio::detail::awaitable_thread_has_context_switched{};
  has_suspended = true;
  co_return co_await std::move(handler);
}

Response expired_response() {
  return error_response(503, "the deadline passed while the request was queued");
}

}  // namespace

Exchange::Exchange(PoolBridge& bridge, Connection& connection, Route& route, Message message,
                   Clock::duration timeout)
    : bridge_(bridge),
      route_(route),
      connection_(&connection),
      message_(std::move(message)),
      deadline_(arrival_ + timeout) {}

void Exchange::begin(PoolBridge& bridge, Connection& connection, Route& route, Message message,
                     Clock::duration timeout) {
  auto* const exchange = new Exchange(bridge, connection, route, std::move(message), timeout);
  connection.wait_for(*exchange, exchange->deadline_);
  bridge.counts_.begin(route);
  try {
    detail::submit(exchange->lane_state(), exchange);
  } catch (const PoolStopped&) {
    // It was discarded, and comes back like any other.
  }
}

void Exchange::run() {
  // The I/O thread's timer may be late, as after the process was stopped.
  if (Clock::now() >= deadline_ || is_start_decided_.exchange(true)) {
    outcome_ = Outcome::expired;
    return leave_pool();
  }

  Response response;
  std::exception_ptr error;
  try {
    parameters_ = Router::parameters(route_.pattern, message_.path());
    if (const auto* handler = std::get_if<Server::AsyncHandler>(&route_.handler)) {
      // In its own lane the coroutine starts in place, so the request does not queue a second time.
      return boost::asio::co_spawn(executor(), ending_in_place((*handler)(request_)),
                                   std::bind_front(&Exchange::on_handler_end, this));
    }
    response = std::get<Server::Handler>(route_.handler)(request_);
  } catch (...) {
    error = std::current_exception();
  }
  on_handler_end(std::move(error), std::move(response));
}

void Exchange::discard() noexcept { bridge_.take_back(this); }

void Exchange::on_handler_end(std::exception_ptr error, Response response) {
  outcome_ = Outcome::served;
  response_ = std::move(response);
  try {
    try {
      if (error) std::rethrow_exception(std::move(error));
    } catch (const HttpError& answer) {
      response_ = error_response(answer.status(), answer.what());
    }
    check_sendable(response_);
  } catch (const std::exception& failure) {
    on_handler_failure(&typeid(failure), failure.what());
  } catch (...) {
    on_handler_failure(abi::__cxa_current_exception_type(), "not a std::exception");
  }
  leave_pool();
}

void Exchange::on_handler_failure(const std::type_info* type, std::string_view what) {
  outcome_ = Outcome::failed;
  response_ = error_response(500, "the handler failed");  // The exception's text is not for the client.
  error_type_ = type ? boost::core::demangle(type->name()) : "unknown";
  bridge_.log_.write(LogLevel::error, fmt::format("{} threw {}: {}", route_.lane.name(), error_type_, what));
}

void Exchange::leave_pool() {
  detail::finish(lane_state(), *this);
  bridge_.take_back(this);
}

void Exchange::conclude() {
  if (!connection_) {
    --route_.abandoned;
  } else if (outcome_ == Outcome::shed) {
    answer(outcome_, error_response(503, "the server is shutting down"));
  } else if (outcome_ == Outcome::expired) {
    answer(outcome_, expired_response());
  } else {
    answer(outcome_, response_, error_type_);
  }
}

void Exchange::on_deadline() {
  if (abandon()) {
    answer(Outcome::timed_out, error_response(504, "the deadline passed while the handler ran"));
  } else {
    answer(Outcome::expired, expired_response());
  }
}

void Exchange::on_client_gone() {
  abandon();
  settle(Outcome::reset, client_gone_status);
}

bool Exchange::abandon() {
  ++route_.abandoned;
  if (is_start_decided_.exchange(true)) {
    stop_.request_stop();
    return true;
  }
  detail::revoke(lane_state(), *this);
  message_.keep_only_method();  // It may lie in the queue for long, and no connection limit covers it now.
  return false;
}

Connection& Exchange::settle(Outcome outcome, int status, std::string_view error_type) {
  bridge_.counts_.end(route_, message_, {outcome, status, Clock::now() - arrival_, error_type});
  return *std::exchange(connection_, nullptr);
}

void Exchange::answer(Outcome outcome, const Response& response, std::string_view error_type) {
  settle(outcome, response.status, error_type).respond(response);
}

}  // namespace poolwatch::serving
