#include "serve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <string>

#include "admin/admin_port.hpp"
#include "http/descriptors.hpp"
#include "http/tls.hpp"
#include "options/admin_part.hpp"
#include "poolwatch/server.hpp"
#include "server/limits.hpp"
#include "startup.hpp"
#include "workloads/service_model.hpp"
#include "workloads/work_routes.hpp"

namespace poolwatch::program {
namespace {

/// Or a bad file would show only as a 502 on the first call.
void check_upstream_files(const config::Service& service) {
  for (const auto& [name, upstream] : service.upstreams) {
    if (!upstream.ca_file.empty()) serving::load_client_tls(upstream.ca_file);
  }
}

class Daemon {
 public:
  explicit Daemon(const config::Sources& sources) : sources_(sources) {
    check_upstream_files(started_with_.service);
    log_warnings(started_with_);
    if (started_with_.work_routes) add_work_routes(server_);
    for (const config::RouteModel& route : started_with_.service.routes) {
      const Lane lane = server_.route(route.method, route.path, model_.handler(route.steps), route.options);
      route_lanes_.emplace(route.lane_name(), lane);
    }
  }

  int run() {
    server_.start();
    startup_.finish();
    const int exit_code = server_.run();
    // The workers that outlasted the grace period still use what the destructors would free.
    if (exit_code != 0) std::_Exit(exit_code);
    return exit_code;
  }

 private:
  ServerOptions server_options() {
    ServerOptions options = started_with_.server;
    options.handle_signals = true;
    options.on_reload = [this] { reload(); };
    return options;
  }

  /// Whatever can throw comes before, or is, the first change, so that a bad file changes nothing.
  void reload() {
    const config::Config next = config::load(sources_);
    const Options pool = thread_limits(next.server.pool);
    server_.set_limits(next.server.limits);

    server_.pool().set_thread_limits(pool.min_threads, pool.max_threads);
    for (const config::RouteModel& route : next.service.routes) {
      const auto lane = route_lanes_.find(route.lane_name());
      if (lane == route_lanes_.end()) continue;
      server_.set_route_limits(lane->second, route.options);
    }
    server_.set_log_level(next.server.log_level);

    log_warnings(next);
    if (const auto names = config::changes_needing_restart(started_with_, next); !names.empty()) {
      server_.log(LogLevel::warn, fmt::format("a restart is needed to change {}", fmt::join(names, ", ")));
    }
  }

  /// What `wanted` means for the pool that is running, whose policy and processor count stay.
  Options thread_limits(const Options& wanted) const {
    Options pool = started_with_.server.pool;
    pool.min_threads = wanted.min_threads;
    pool.max_threads = wanted.max_threads;
    return config::resolved(pool);
  }

  void log_warnings(const config::Config& loaded) {
    for (const std::string& warning : loaded.warnings) server_.log(LogLevel::warn, warning);
  }

  const Startup startup_;
  const config::Sources& sources_;
  const config::Config started_with_ = config::load(sources_);
  // Before the server, whose handlers use it.
  ServiceModel model_{started_with_.service, started_with_.server.pool.policy};
  Server server_{server_options()};
  std::map<std::string, Lane> route_lanes_;
};

}  // namespace

int serve(const config::Sources& sources) { return Daemon(sources).run(); }

void check_files(const config::Config& loaded) {
  serving::load_server_tls(loaded.server.tls);
  serving::check_admin_files(serving::admin_options(loaded.server));
  check_upstream_files(loaded.service);
}

config::Config with_automatic_limits(config::Config loaded) {
  ServerOptions& server = loaded.server;
  server.pool = config::resolved(server.pool);
  server.io_threads = serving::effective_io_threads(server.io_threads, server.pool.processor_count);
  server.limits = serving::effective_limits(server.limits, serving::raise_descriptor_limit());
  return loaded;
}

}  // namespace poolwatch::program
