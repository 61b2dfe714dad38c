#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "poolwatch/log_options.hpp"
#include "poolwatch/port_limits.hpp"
#include "poolwatch/tls_options.hpp"

namespace poolwatch {

struct AdminOptions {
  /// "HOST:PORT", where the host is a name, an IPv4 address or a bracketed IPv6 one. Port 0 takes a free one.
  std::string listen = "127.0.0.1:9464";
  /// If set, `PUT /api/limits` needs it as a bearer token. If not, that route works only for a client on this
  /// machine, with no proxy between them and no users or client certificates configured.
  std::string token{};
  PortLimits limits{.max_body_bytes = 65'536};

  /// Sets of .NET metric names, of "net9", "net9-total", "legacy", "otel-net8" and "dotnet-monitor".
  std::vector<std::string> names{"net9", "net9-total", "legacy"};
  std::map<std::string, std::string> labels{};  ///< Put on every series.
  /// Work waits, for the verdict, when the oldest queued item is older than this.
  std::chrono::milliseconds wait_threshold{100};
  /// An item is stuck when it has been blocked in one place for this long.
  std::chrono::milliseconds stuck_after = std::chrono::seconds(30);

  /// The log, with a line for each change of a verdict, goes to standard error.
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;

  TlsOptions tls{};
  /// An htpasswd file with bcrypt. If set, all but /healthz and /readyz needs a password or the token.
  std::string users_file{};
  std::string token_file{};  ///< Holds the token, in place of `token`.
  /// /readyz is 503 unless it returns true. Called for each probe, on a thread of its own, so it may block.
  std::function<bool()> is_ready{};

  /// A folder in which history and episodes outlive the process. If empty, they are kept in memory alone.
  std::string state_dir{};
  std::chrono::milliseconds retention = std::chrono::days(7);

  /// Code that is never named as the culprit's line, beside system and vendored code. Each is the start of a
  /// function's name ("acme::db::"), or folders or a file in a path ("src/generated"). `*` stands for any
  /// text.
  std::vector<std::string> library_code{};

  /// Who may read stacks, reports and history where there are no users or client certificates: "local", for
  /// every user of this machine; "user:NAME" and "group:NAME", for only those and root and the process's own
  /// user; or "anyone" who can connect. Empty means "local".
  std::vector<std::string> readers{};
  /// The host names, beside localhost, under which those readers may ask.
  std::vector<std::string> hosts{};
};

}  // namespace poolwatch
