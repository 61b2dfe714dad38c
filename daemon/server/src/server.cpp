#include "poolwatch/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "admin/admin_port.hpp"
#include "lifecycle.hpp"
#include "reports.hpp"
#include "server/limits.hpp"
#include "work/work_port.hpp"

namespace poolwatch {

using serving::Clock;

class Server::Impl {
 public:
  explicit Impl(ServerOptions given)
      : options(std::move(given)),
        address_(options.listen),
        admin_address_(options.admin_listen),
        names_(exporters::parse_name_sets(
            options.names.empty() ? "none" : fmt::format("{}", fmt::join(options.names, ",")))),
        limits_(serving::effective_limits(options.limits, descriptor_limit_)) {
    exporters::check_constant_labels(options.labels);
    serving::check_duration("wait_threshold", options.wait_threshold, 1);
    io_threads_ = serving::effective_io_threads(options.io_threads, pool->stats().processor_count);
  }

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
  const serving::Listener& admin_listener() const { return admin_.value().listener(); }

  Lane add_route(std::string_view method, std::string_view pattern, serving::AnyHandler handler,
                 RouteOptions route_options, std::source_location where) {
    if (has_started()) throw std::logic_error("poolwatch: routes must be added before the server starts");
    return routes.add(*pool, method, pattern, std::move(handler), std::move(route_options), where);
  }

  void start() {
    const std::lock_guard lock(mutex_);
    if (has_started()) throw std::logic_error("poolwatch: the server has been started already");
    try {
      open_ports();
    } catch (...) {
      close_admin();
      work_.reset();
      throw;
    }
    log.write(LogLevel::info,
              fmt::format("serving {}, admin {}; {}", listener().url(), admin_listener().url(),
                          serving::describe_limits(pool->stats(), io_threads_, limits_)));
    if (const auto warning = exporters::name_sets_warning(names_)) log.write(LogLevel::warn, *warning);
  }

  void set_limits(const ServerLimits& limits) {
    const std::lock_guard lock(mutex_);
    limits_ = serving::effective_limits(limits, descriptor_limit_);
    if (admin_) apply_limits();
  }

  void reload() {
    if (!options.on_reload) return log.write(LogLevel::info, "SIGHUP: there is nothing to reload");
    try {
      options.on_reload();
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
    if (work_) log.write(LogLevel::info, fmt::format("draining, for up to {}", serving::describe(grace)));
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
    if (admin_) admin_->thread().stop();
    lifecycle.release_signals();
    admin_.reset();
    recorder_.reset();
  }

  const ServerOptions options;
  serving::Log log{options.log_level, options.log_format};
  serving::Lifecycle lifecycle{log};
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

  exporters::RecorderOptions recorder_options() {
    return {.read_http =
                [this] {
                  exporters::HttpStats stats = work_->stats();
                  stats.accept_failures += admin_port_.counts().accept_failures;
                  stats.dropped_log_lines = log.dropped_lines();
                  return stats;
                },
            .on_notice =
                [this](const exporters::Notice& notice) {
                  log.write(notice.is_warning ? LogLevel::warn : LogLevel::info, notice.message);
                },
            .lane_origins = routes.origins(),
            .wait_threshold = options.wait_threshold};
  }

  void open_ports() {
    work_.emplace(address_, io_threads_, routes, reserve_, log);
    recorder_.emplace(*pool, recorder_options());
    const serving::AdminSubject subject{*pool, *recorder_, names_, options.labels, lifecycle.is_stopping()};
    admin_.emplace(admin_address_, options.admin_token, subject, admin_port_, reserve_, log);
    apply_limits();
    if (options.handle_signals) lifecycle.handle_signals(admin_->thread().context());
    admin_->start();
    work_->start();
  }

  void apply_limits() {
    work_->set_limits(limits_);
    admin_port_.set_max_connections(limits_.admin.max_connections);
    admin_->thread().set_limits(limits_.admin);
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
              fmt::format("the shutdown grace of {} ran out; stuck: {}", serving::describe(grace),
                          serving::describe_stuck(pool->stats(), routes.origins(), unanswered)));
    if (work_) work_->give_up();
  }

  const serving::Address address_;
  const serving::Address admin_address_;
  const exporters::NameSets names_;
  const int descriptor_limit_ = serving::raise_descriptor_limit();
  int io_threads_ = 0;

  std::mutex mutex_;  ///< For `limits_`, and the ports while they open.
  ServerLimits limits_;
  std::optional<bool> is_drained_;

  serving::DescriptorReserve reserve_;
  std::optional<serving::WorkPort> work_;
  std::optional<exporters::Recorder> recorder_;
  serving::Port admin_port_;
  std::optional<serving::AdminPort> admin_;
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

void Server::start() { impl_->start(); }

int Server::run() {
  if (!impl_->has_started()) start();
  while (impl_->lifecycle.wait() == serving::Lifecycle::Wish::reload) impl_->reload();
  return impl_->drain() ? 0 : 1;
}

void Server::stop() { impl_->lifecycle.wish(serving::Lifecycle::Wish::stop); }

std::uint16_t Server::port() const { return impl_->listener().port_number(); }
std::uint16_t Server::admin_port() const { return impl_->admin_listener().port_number(); }
ThreadPool& Server::pool() { return *impl_->pool; }

void Server::set_limits(const ServerLimits& limits) { impl_->set_limits(limits); }

void Server::set_route_limits(Lane route, const RouteOptions& options) {
  impl_->routes.set_limits(route, options.max_concurrency, options.timeout);
}

void Server::set_log_level(LogLevel level) { impl_->log.set_level(level); }
void Server::log(LogLevel level, std::string_view message) { impl_->log.write(level, message); }

}  // namespace poolwatch
