#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "poolwatch/log_options.hpp"
#include "poolwatch/options.hpp"
#include "poolwatch/port_limits.hpp"
#include "poolwatch/tls_options.hpp"

namespace poolwatch {

/// Everything here can be changed while the server runs.
struct ServerLimits {
  PortLimits work{};
  PortLimits admin{.max_body_bytes = 65'536};
  /// From a request's arrival to its answer, unless its route says otherwise.
  std::chrono::milliseconds request_timeout = std::chrono::seconds(30);
  /// Requests that may wait in each lane. 0: half of the work port's `max_connections`.
  int max_queued = 0;
  std::chrono::milliseconds shutdown_grace = std::chrono::seconds(10);
};

struct RouteOptions {
  /// Requests between the start and the end of their handler, awaits included. 0: no limit.
  int max_concurrency = 0;
  /// From a request's arrival to its answer. 0: the server's `request_timeout`.
  std::chrono::milliseconds timeout{};
  /// Where the verdict says that the route comes from, as "shop.toml:12". Empty: the call that added it.
  std::string origin{};
};

struct ServerOptions {
  /// "HOST:PORT", where the host is a name, an IPv4 address or a bracketed IPv6 one. Port 0 takes a free one.
  std::string listen = "127.0.0.1:8080";
  std::string admin_listen = "127.0.0.1:9464";
  /// If set, `PUT /api/limits` needs it as a bearer token. If not, that route works only for a client on
  /// this machine, with no proxy between them and no users or client certificates configured.
  std::string admin_token{};

  /// The server makes its pool from these. Events reach the log as well as `on_event`.
  Options pool{};
  /// Threads that serve the work port's sockets and timers. 0: one for every four processors, at least one.
  int io_threads = 0;
  ServerLimits limits{};

  /// Sets of .NET metric names, of "net9", "net9-total", "legacy", "otel-net8" and "dotnet-monitor".
  std::vector<std::string> names{"net9", "net9-total", "legacy"};
  std::map<std::string, std::string> labels{};  ///< Put on every series.
  /// Work waits, for the verdict, when the oldest queued item is older than this.
  std::chrono::milliseconds wait_threshold{100};

  /// The log goes to standard error.
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;

  /// SIGTERM and SIGINT call stop(), a second one ends the process, and SIGHUP calls reload_files() and
  /// then `on_reload`.
  bool handle_signals = false;
  /// Called on the thread that is in run(). If it throws, the log gives the exception as the reason why
  /// nothing was reloaded.
  std::function<void()> on_reload{};

  /// An item is stuck, for the verdict, when it has been blocked in one place for this long.
  std::chrono::milliseconds stuck_after = std::chrono::seconds(30);

  TlsOptions tls{};  ///< For the work port.
  /// As `tls`, `users_file`, `token_file` and `is_ready` of AdminOptions.
  TlsOptions admin_tls{};
  std::string admin_users_file{};
  std::string admin_token_file{};
  std::function<bool()> is_ready{};
  /// A line in the log, at `info`, for each request on the work port.
  bool access_log = false;

  /// As in AdminOptions.
  std::string state_dir{};
  std::chrono::milliseconds retention = std::chrono::days(7);
  std::vector<std::string> library_code{};  ///< As in AdminOptions.
  /// As `readers` and `hosts` of AdminOptions.
  std::vector<std::string> admin_readers{};
  std::vector<std::string> admin_hosts{};
};

}  // namespace poolwatch
