// An exchange in the pool: its middleware, its handler, and what they throw.

#include <cxxabi.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>
#include <typeinfo>
#include <utility>

#include "work/exchange.hpp"

#include <boost/asio/detached.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::serving {

void Exchange::LeavePool::operator()(Exchange* exchange) const noexcept {
  detail::finish(exchange->lane_state(), *exchange);
  exchange->bridge_.take_back(exchange);
}

void Exchange::discard() noexcept { bridge_.take_back(this); }

void Exchange::run() {
  Running self(this);
  const Clock::time_point now = Clock::now();
  // The I/O thread's timer may be late, as after the process was stopped.
  if (now >= deadline_.time || is_start_decided_.exchange(true)) {
    refusal_ = &expired;
  } else if (route_.admission.is_stale(ticket_, now)) {
    refusal_ = &stale;
  } else {
    refusal_ = &out_of_memory;  // Nothing else keeps on_handler_end() from changing it.
    call_handler(self);
  }
}

void Exchange::call_handler(Running& self) {
  std::exception_ptr error;
  try {
    parameters_ = Router::parameters(route_.pattern, message_.path());
    std::optional<Response> early;
    for (const Middleware& middleware : bridge_.routes_.middleware()) {
      if (middleware.before) early = middleware.before(request_);
      if (early) break;
      ++middleware_entered_;
    }
    if (early) {
      response_ = std::move(*early);
    } else if (const auto* handler = std::get_if<Server::Handler>(&route_.handler)) {
      response_ = (*handler)(request_);
    } else {
      auto coroutine = std::get<Server::AsyncHandler>(route_.handler)(request_);
      const auto own_lane = executor();
      // In its own lane the coroutine starts in place, so the request does not queue a second time.
      return boost::asio::co_spawn(own_lane, await_handler(std::move(self), std::move(coroutine)),
                                   boost::asio::detached);
    }
  } catch (...) {
    error = std::current_exception();
  }
  if (self) on_handler_end(error);
}

// co_spawn sends a coroutine that never suspended to the back of the queue before it reports the end. So the
// answer leaves from in here, and does not wait behind a backlog. The dispatch, which runs in place, counts
// as a suspension and saves that needless work item.
boost::asio::awaitable<void> Exchange::await_handler(Running self, boost::asio::awaitable<Response> handler) {
  std::exception_ptr error;
  try {
    co_await boost::asio::dispatch(boost::asio::use_awaitable);
    self->response_ = co_await std::move(handler);
  } catch (...) {
    error = std::current_exception();
  }
  self->on_handler_end(error);
  self.reset();
}

void Exchange::on_handler_end(const std::exception_ptr& error) noexcept {
  try {
    take_result(error);
    while (middleware_entered_ > 0) {
      const Middleware& middleware = bridge_.routes_.middleware()[--middleware_entered_];
      std::exception_ptr own_error;
      try {
        if (middleware.after) middleware.after(request_, response_);
      } catch (...) {
        own_error = std::current_exception();
      }
      take_result(own_error);
    }
    refusal_ = nullptr;
  } catch (const std::bad_alloc&) {
    // The refusal stands.
  }
}

/// Leaves in `response_` an answer that can be sent. Throws only std::bad_alloc.
void Exchange::take_result(const std::exception_ptr& error) {
  try {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const HttpError& answer) {
      response_ = error_response(answer.status(), answer.what());
    }
    check_sendable(response_);
  } catch (const std::exception& failure) {
    on_handler_failure(&typeid(failure), failure.what());
  } catch (...) {
    on_handler_failure(abi::__cxa_current_exception_type(), "not a std::exception");
  }
}

void Exchange::on_handler_failure(const std::type_info* type, std::string_view what) {
  response_ = error_response(500, "the handler failed");  // The exception's text is not for the client.
  error_type_ = type ? boost::core::demangle(type->name()) : "unknown";
  bridge_.log_.write(LogLevel::error, fmt::format("{} threw {}: {}", route_.lane.name(), error_type_, what));
}

}  // namespace poolwatch::serving
