#include <fmt/format.h>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <memory>
#include <utility>

#include "http/syntax.hpp"
#include "poolwatch/http.hpp"
#include "work/exchange.hpp"

namespace poolwatch {
namespace serving {
namespace {

/// Cuts a timer short from any thread, for a stop token or for Asio's own cancellation.
struct CancelTimer {
  void operator()(boost::asio::cancellation_type = {}) const {
    if (auto alive = timer.lock()) boost::asio::post(alive->get_executor(), [alive] { alive->cancel(); });
  }
  std::weak_ptr<Timer> timer;
};

struct Countdown : Timer {
  using Timer::Timer;
  std::optional<std::stop_callback<CancelTimer>> on_stop;
};

/// Calls the handler on the pool after the duration, or sooner if the request is stopped.
template <class Handler>
void count_down(const Exchange& exchange, std::chrono::nanoseconds duration, Handler handler) {
  namespace asio = boost::asio;
  const auto countdown =
      std::make_shared<Countdown>(asio::query(exchange.executor(), asio::execution::context));
  if (auto slot = asio::get_associated_cancellation_slot(handler); slot.is_connected()) {
    slot.assign(CancelTimer{countdown});
  }
  auto executor = asio::prefer(asio::get_associated_executor(handler, exchange.executor()),
                               asio::execution::outstanding_work_t::tracked);
  // Taken now, since the exchange may be gone as soon as the wait has begun.
  const std::stop_token stop = exchange.stop_token();
  auto& pending = exchange.pending_timers();

  ++pending;
  countdown->expires_after(duration);
  countdown->async_wait([countdown, &pending, executor = std::move(executor),
                         handler = std::move(handler)](boost::system::error_code) mutable {
    --pending;
    executor.execute(std::move(handler));
  });
  countdown->on_stop.emplace(stop, CancelTimer{countdown});
}

}  // namespace
}  // namespace serving

std::string_view Request::method() const { return exchange_.message().method(); }
std::string Request::path() const { return serving::decode_path(exchange_.message().path()); }
std::string_view Request::body() const { return exchange_.message().body; }
std::string_view Request::client_address() const { return exchange_.message().client_address; }
std::stop_token Request::stop_token() const { return exchange_.stop_token(); }
boost::asio::any_io_executor Request::executor() const { return exchange_.executor(); }

std::string_view Request::param(std::string_view name) const {
  const auto found = exchange_.parameters().find(name);
  if (found == exchange_.parameters().end()) {
    throw std::out_of_range(fmt::format("the route has no parameter {{{}}}", name));
  }
  return found->second;
}

std::optional<std::string> Request::query(std::string_view name) const {
  return exchange_.message().query(name);
}

std::optional<std::string_view> Request::header(std::string_view name) const {
  return exchange_.message().header(name);
}

std::vector<std::pair<std::string_view, std::string_view>> Request::headers() const {
  return exchange_.message().headers();
}

boost::asio::awaitable<void> Request::sleep(std::chrono::nanoseconds duration) const {
  return boost::asio::async_initiate<const boost::asio::use_awaitable_t<>&, void()>(
      [this, duration](auto handler) { serving::count_down(exchange_, duration, std::move(handler)); },
      boost::asio::use_awaitable);
}

Task<> Request::delay(std::chrono::nanoseconds duration) const {
  Promise<> promise;
  Task<> task = promise.task();
  serving::count_down(exchange_, duration, [promise = std::move(promise)]() mutable { promise.set_value(); });
  return task;
}

}  // namespace poolwatch
