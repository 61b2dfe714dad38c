#include "poolwatch/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "admin/admin_port.hpp"
#include "admin/reload.hpp"
#include "native/pool_source.hpp"
#include "options/admin_part.hpp"
#include "reports.hpp"
#include "server/lifecycle.hpp"
#include "server/limits.hpp"
#include "text/duration.hpp"
#include "work/work_port.hpp"

namespace poolwatch {

using serving::Clock;

class Server::Impl {
 public:
  explicit Impl(ServerOptions given)
      : options(std::move(given)),
        address_(options.listen),
        limits_(serving::effective_limits(options.limits, descriptor_limit_)),
        io_threads_(serving::effective_io_threads(options.io_threads, pool->stats().processor_count)) {}

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    close_admin();
    if (work_) work_->stop();
    routes = {};  // Handlers may own things that need the pool or an I/O thread's context.
    // The pool hands revoked requests back to the work port until it is gone.
    pool.reset();
  }

  bool has_started() const { return work_.has_value(); }
  const serving::Listener& listener() const { return work_.value().listener(); }

  Lane add_route(std::string_view method, std::string_view pattern, serving::AnyHandler handler,
                 RouteOptions route_options, std::source_location where) {
    if (has_started()) throw std::logic_error("poolwatch: routes must be added before the server starts");
    return routes.add(*pool, method, pattern, std::move(handler), std::move(route_options), where);
  }

  void start() {
    const std::lock_guard lock(mutex_);
    if (has_started()) throw std::logic_error("poolwatch: the server has been started already");
    open_ports();
    log.write(LogLevel::info, fmt::format("serving {}, admin {}; {}", listener().url(), admin_port.url(),
                                          serving::describe_limits(pool->stats(), io_threads_, limits_)));
  }

  void set_limits(const ServerLimits& limits) {
    const std::lock_guard lock(mutex_);
    limits_ = serving::effective_limits(limits, descriptor_limit_);
    if (work_) apply_limits();
  }

  void reload_files() {
    const auto reload_work_tls = [this] {
      const serving::TlsContext loaded = serving::load_server_tls(options.tls);
      const std::lock_guard lock(mutex_);
      tls_ = loaded;
      if (work_) work_->set_tls(tls_);
    };
    serving::reload_each({reload_work_tls, [this] { admin_port.reload_files(); }});
  }

  void reload() {
    try {
      reload_files();
    } catch (const std::exception& error) {
      log.write(LogLevel::error,
                fmt::format("a file is bad, so what it held before stays in force: {}", error.what()));
    }
    pool->refresh_processor_count();
    if (!options.on_reload) return log.write(LogLevel::info, "SIGHUP: there are no settings to reload");
    try {
      admin_port.watch_reload(options.on_reload);
      log.write(LogLevel::info,
                "reloaded; " + serving::describe_limits(pool->stats(), io_threads_, limits()));
    } catch (const std::exception& error) {
      log.write(LogLevel::error, fmt::format("reload failed, nothing changed: {}", error.what()));
    }
  }

  /// False if the grace period ran out. The admin port answers throughout.
  bool drain() {
    if (is_drained_) return *is_drained_;
    const std::chrono::milliseconds grace = limits().shutdown_grace;
    const Clock::time_point deadline = Clock::now() + std::max(grace, least_grace);
    // 1. /readyz turns false.
    lifecycle.wish(serving::Lifecycle::Wish::stop);
    if (work_) log.write(LogLevel::info, fmt::format("draining, for up to {}", text::written(grace)));
    // 2. The work port closes, and each connection ends after its answer.
    // 3. The pool ends the rest of its work, and foreground threads end.
    is_drained_ = (!work_ || work_->drain(deadline)) && pool->shutdown(deadline);
    // 4. Or else the log names what is stuck, and its clients are told.
    if (!*is_drained_) give_up(grace);
    if (work_ && *is_drained_) log.write(LogLevel::info, "stopped");
    log.flush();
    return *is_drained_;
  }

  void close_admin() {
    admin_port.close();
    admin_port.sources().clear();
    lifecycle.release_signals();
  }

  const ServerOptions options;
  serving::Log log{options.log_level, options.log_format};
  serving::Lifecycle lifecycle{log};
  serving::AdminPort admin_port{
      serving::admin_options(options), log, {[this] { return lifecycle.is_stopping(); }}};
  Admin admin{admin_port};
  serving::Routes routes;
  std::optional<ThreadPool> pool{std::in_place, pool_options()};

 private:
  /// Even with nothing to wait for, the threads need a moment to say so.
  static constexpr std::chrono::milliseconds least_grace{100};

  Options pool_options() {
    Options logged = options.pool;
    logged.on_event = [this](const Event& event) {
      log.write(serving::level_of(event), event.message);
      if (options.pool.on_event) options.pool.on_event(event);
    };
    return logged;
  }

  HttpStats read_http() const {
    HttpStats stats = work_.value().stats();
    stats.accept_failures += admin_port.accept_failures();
    stats.dropped_log_lines = log.dropped_lines();
    return stats;
  }

  /// If it throws, all is as before, so that the start can be tried again.
  void open_ports() {
    work_.emplace(address_, io_threads_, routes, admin_port.reserve(), log);
    bool is_watched = false;
    try {
      apply_limits();
      work_->set_tls(tls_);
      work_->set_access_log(options.access_log);
      admin_port.sources().add(
          native::make_pool_source(*pool, {[this] { return read_http(); }, routes.origins()},
                                   admin_port.library_code()),
          sampling::Watchlist::Position::first);
      is_watched = true;
      if (options.handle_signals) lifecycle.handle_signals();
      admin_port.open();
      work_->start();
    } catch (...) {
      admin_port.close();
      lifecycle.release_signals();
      if (is_watched) admin_port.sources().remove(options.pool.name);
      work_.reset();
      throw;
    }
  }

  void apply_limits() {
    work_->set_limits(limits_);
    admin_port.set_limits(limits_.admin);
    if (limits_.work.max_connections > descriptor_limit_) {
      log.write(LogLevel::warn,
                fmt::format("max_connections is {}, but the process may open only {} descriptors",
                            limits_.work.max_connections, descriptor_limit_));
    }
  }

  ServerLimits limits() {
    const std::lock_guard lock(mutex_);
    return limits_;
  }

  void give_up(std::chrono::milliseconds grace) {
    const auto unanswered = work_ ? work_->unanswered() : std::map<std::string, std::int64_t>();
    log.write(LogLevel::error,
              fmt::format("the shutdown grace of {} ran out; stuck: {}", text::written(grace),
                          serving::describe_stuck(pool->stats(), routes.origins(), unanswered)));
    if (work_) work_->give_up();
  }

  const serving::Address address_;
  const int descriptor_limit_ = serving::raise_descriptor_limit();

  std::mutex mutex_;  ///< For `tls_` and `limits_`, and the ports while they open.
  serving::TlsContext tls_ = serving::load_server_tls(options.tls);
  ServerLimits limits_;
  const int io_threads_;
  std::optional<bool> is_drained_;
  std::optional<serving::WorkPort> work_;
};

Server::Server(ServerOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}

Server::~Server() {
  if (impl_->drain() || impl_->pool->shutdown(Clock::now())) return;
  // Stuck handlers still use the pool, the routes and the I/O threads, so those must stay.
  impl_.release()->close_admin();
}

Lane Server::route(std::string_view method, std::string_view pattern, Handler handler, RouteOptions options,
                   std::source_location where) {
  return impl_->add_route(method, pattern, std::move(handler), std::move(options), where);
}

Lane Server::route(std::string_view method, std::string_view pattern, AsyncHandler handler,
                   RouteOptions options, std::source_location where) {
  return impl_->add_route(method, pattern, std::move(handler), std::move(options), where);
}

void Server::use(Middleware middleware) {
  if (impl_->has_started())
    throw std::logic_error("poolwatch: middleware must be added before the server starts");
  impl_->routes.use(std::move(middleware));
}

void Server::start() { impl_->start(); }

int Server::run() {
  if (!impl_->has_started()) start();
  while (impl_->lifecycle.wait() == serving::Lifecycle::Wish::reload) impl_->reload();
  return impl_->drain() ? 0 : 1;
}

void Server::stop() { impl_->lifecycle.wish(serving::Lifecycle::Wish::stop); }

std::uint16_t Server::port() const { return impl_->listener().port_number(); }
std::uint16_t Server::admin_port() const { return impl_->admin_port.port_number(); }
ThreadPool& Server::pool() { return *impl_->pool; }
Admin& Server::admin() { return impl_->admin; }

void Server::set_limits(const ServerLimits& limits) { impl_->set_limits(limits); }

void Server::set_route_limits(Lane route, const RouteOptions& options) {
  impl_->routes.set_limits(route, options.max_concurrency, options.timeout);
}

void Server::reload_files() { impl_->reload_files(); }
void Server::set_log_level(LogLevel level) { impl_->log.set_level(level); }
void Server::log(LogLevel level, std::string_view message) { impl_->log.write(level, message); }

}  // namespace poolwatch
