#pragma once

#include <string>
#include <vector>

/// The commands that read a running daemon, or a .NET process. Options hold what the user typed. Each
/// function checks them and throws std::invalid_argument for a usage error; otherwise it prints its own
/// messages and returns the exit code.
namespace poolwatch::terminal {

inline constexpr const char* default_url = "http://127.0.0.1:9464";

/// What to read: daemons, or processes. With neither, the daemon at POOLWATCH_URL or the default URL.
struct Subject {
  std::vector<std::string> urls{};
  std::string source{};  ///< One of a daemon's.
  std::string ca_file{};
  std::vector<int> pids{};
  std::vector<std::string> names{};
  std::vector<std::string> library_code{};
};

/// What `status` and `stacks` share.
struct ShowOptions {
  Subject subject{};
  bool json = false;  ///< Print the API's answer as it is.
};

/// What `monitor` and `collect` share.
struct WatchOptions {
  Subject subject{};
  double refresh_interval = 1;  ///< Seconds.
  std::string duration{};       ///< As "dd:hh:mm:ss", "mm:ss" or "90s". Empty: until interrupted.
  std::string counters{};       ///< As "System.Runtime[cpu-usage],Poolwatch". Empty: all.
  std::string names = "net9";   ///< Or "legacy".
};

struct CollectOptions {
  WatchOptions watch{};
  std::string format{};            ///< "csv" or "json". Empty: by the output's extension, or else csv.
  std::string output = "counter";  ///< Gets the format's extension if it lacks it.
};

struct ReportOptions {
  Subject subject{};
  std::string state_dir{};  ///< In place of a daemon.
  std::string episode{};    ///< Empty: all that is kept.
  std::string output{};
};

struct ExplainOptions {
  std::string file{};
  std::vector<std::string> symbols{};
  std::vector<std::string> library_code{};
  bool json = false;
  std::string output{};  ///< The report to write, if any.
};

int run_ps(bool as_json);

/// The highest over all sources of: 0 if no work waits, 1 if the pool is the bottleneck, 3 if that is
/// unknown.
int run_status(const ShowOptions& options);
/// 3 if a source gave no stacks.
int run_stacks(const ShowOptions& options);

/// As run_status(), and 3 also for a file that cannot be read.
int run_explain(const ExplainOptions& options);

/// 3 if there is nothing to report. Throws std::runtime_error if the file cannot be written.
int run_report(const ReportOptions& options);

/// Both handle SIGINT and SIGTERM, and then return 0. They return 3 if there was no first status.
int run_monitor(const WatchOptions& options);
/// Returns 1 if the file cannot be written.
int run_collect(const CollectOptions& options);

}  // namespace poolwatch::terminal
