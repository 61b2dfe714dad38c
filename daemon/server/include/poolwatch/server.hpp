#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <source_location>
#include <string_view>

#include "poolwatch/admin.hpp"
#include "poolwatch/http.hpp"
#include "poolwatch/server_options.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch {

/// An HTTP/1.1 service whose handlers run on a pool of its own, with an admin port that explains that pool.
///
///     poolwatch::Server server({.handle_signals = true});
///     server.route("GET", "/hello/{name}", [](const poolwatch::Request& request) {
///       return poolwatch::Response{.body = "Hello, " + std::string(request.param("name"))};
///     });
///     return server.run();
///
/// route(), use(), start() and run() are for one thread; any thread may call the rest.
class Server {
 public:
  /// Many workers call a handler at once.
  using Handler = std::function<Response(const Request&)>;
  using AsyncHandler = std::function<boost::asio::awaitable<Response>(const Request&)>;

  /// Raises the process's soft limit on descriptors. Throws std::invalid_argument for a bad option.
  explicit Server(ServerOptions options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Drains, unless run() has. Work that outlasted the grace period is left running.
  ~Server();

  /// Adds a route, before the start, and returns its lane, named like "GET /items/{id}". `{name}` matches one
  /// segment that is not empty, and a literal segment wins over it. A last segment `{name...}` matches the
  /// rest of the path, if nothing else does. A GET route answers HEAD too. Throws std::invalid_argument for a
  /// malformed or repeated route, and std::logic_error after the start.
  Lane route(std::string_view method, std::string_view pattern, Handler handler, RouteOptions options = {},
             std::source_location where = std::source_location::current());
  Lane route(std::string_view method, std::string_view pattern, AsyncHandler handler,
             RouteOptions options = {}, std::source_location where = std::source_location::current());

  /// Puts it around every route's handler, inside what was added before. Throws std::logic_error after the
  /// start.
  void use(Middleware middleware);

  /// Opens both ports, logs their URLs and the effective limits, and returns. Throws std::system_error, which
  /// names the address, if it cannot listen there.
  void start();
  /// Starts if need be, serves until stop(), then drains: answers what was accepted and shuts the pool down.
  /// Returns an exit code: 0, or 1 if the grace period ran out, and then the log names what is stuck.
  int run();
  /// Asks run() to drain, and returns at once.
  void stop();

  /// After the start.
  std::uint16_t port() const;
  std::uint16_t admin_port() const;

  ThreadPool& pool();
  /// To watch further pools, or serve further metrics, on this server's admin port.
  Admin& admin();

  /// These apply to requests that arrive afterwards. They throw std::invalid_argument, and change nothing,
  /// for a value out of range or a lane that is not a route's. A route keeps its origin.
  void set_limits(const ServerLimits& limits);
  void set_route_limits(Lane route, const RouteOptions& options);

  /// As Admin::reload_files(), and the work port's certificate too. Open connections keep the one they have.
  void reload_files();

  void set_log_level(LogLevel level);
  /// Writes one line, and never waits: what a stalled reader does not take is dropped and counted.
  void log(LogLevel level, std::string_view message);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace poolwatch
