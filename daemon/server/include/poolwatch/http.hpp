#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>
#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "poolwatch/response.hpp"
#include "poolwatch/task.hpp"

namespace poolwatch {

namespace serving {
class Exchange;
}

/// What a handler is asked. It, and every view that it gives, is good until the handler ends. Any thread may
/// use it meanwhile.
class Request {
 public:
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  std::string_view method() const;
  /// Percent-decoded, without the query.
  std::string path() const;
  /// The decoded text that `{name}` or `{name...}` matched. Throws std::out_of_range if the route has no such
  /// parameter.
  std::string_view param(std::string_view name) const;
  /// The decoded value of the first query parameter of that name.
  std::optional<std::string> query(std::string_view name) const;
  /// The first header of that name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const;
  /// Every header's name and value, repeated ones too, in the order in which they came. No trailers.
  std::vector<std::pair<std::string_view, std::string_view>> headers() const;
  std::string_view body() const;
  /// The IP address at the other end of the connection, which behind a proxy is the proxy's.
  std::string_view client_address() const;

  /// Fires when the answer is no longer wanted: the deadline has passed, or the client has left. Its
  /// callbacks run on an I/O thread, so they must not block.
  std::stop_token stop_token() const;

  /// Runs continuations on the pool, on this request's place in its lane. Timers and sockets made with it
  /// are served by the I/O threads. An asynchronous handler runs on it already.
  boost::asio::any_io_executor executor() const;

  /// Waits without a thread, and ends early when stop_token() fires. Counted as a pending timer.
  boost::asio::awaitable<void> sleep(std::chrono::nanoseconds duration) const;
  /// The same as a task, like .NET's Task.Delay: a pool worker is needed to end it.
  Task<> delay(std::chrono::nanoseconds duration) const;

 private:
  friend serving::Exchange;
  explicit Request(const serving::Exchange& exchange) : exchange_(exchange) {}

  const serving::Exchange& exchange_;
};

/// Runs around every route's handler, on the pool and in the route's lane. Either function may be empty, and
/// either may throw as a handler may.
struct Middleware {
  /// A response answers the request, and neither later middleware nor the handler runs.
  std::function<std::optional<Response>(const Request&)> before{};
  /// Runs if `before` let the request pass, in reverse order. It sees the answers to exceptions too.
  std::function<void(const Request&, Response&)> after{};
};

}  // namespace poolwatch
