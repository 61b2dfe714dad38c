#pragma once

#include <string>

/// The commands that read a running daemon. Options hold what the user typed. Each function checks them and
/// throws std::invalid_argument for a usage error; otherwise it prints its own messages and returns the exit
/// code.
namespace poolwatch::terminal {

inline constexpr const char* default_url = "http://127.0.0.1:9464";

struct StatusOptions {
  std::string url = default_url;
  bool json = false;  ///< Print /api/status as it is.
};

/// What `monitor` and `collect` share.
struct WatchOptions {
  std::string url = default_url;
  double refresh_interval = 1;  ///< Seconds.
  std::string duration{};       ///< As "dd:hh:mm:ss", "mm:ss" or "90s". Empty: until interrupted.
  std::string counters{};       ///< As "System.Runtime[cpu-usage],Poolwatch". Empty: all.
  std::string names = "net9";   ///< Or "legacy".
};

struct CollectOptions {
  WatchOptions watch{};
  std::string format = "csv";      ///< Or "json".
  std::string output = "counter";  ///< Gets the format's extension if it lacks it.
};

/// 0 if no work waits, 1 if the pool is the bottleneck, 3 if the daemon gave no status.
int run_status(const StatusOptions& options);

/// Both handle SIGINT and SIGTERM, and then return 0. They return 3 if the daemon gave no first status.
int run_monitor(const WatchOptions& options);
/// Returns 1 if the file cannot be written.
int run_collect(const CollectOptions& options);

}  // namespace poolwatch::terminal
