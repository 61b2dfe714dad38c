#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace poolwatch::terminal {

struct LaneStatus {
  std::string name{};
  double queued = 0;
  double running = 0;
  double blocked = 0;
  double completed = 0;
};

/// What the commands use of /api/status. Its strings are as the daemon sent them, not yet fit for a terminal.
struct DaemonStatus {
  std::string json{};  ///< The whole answer.
  std::int64_t time_ms = 0;
  std::int64_t start_ms = 0;
  std::string verdict{};
  std::string summary{};
  std::string advice{};
  std::optional<std::string> culprit{};

  double threads = 0;
  double running = 0;
  double blocked = 0;
  double idle = 0;
  double queued = 0;
  double oldest_queued_ms = 0;
  double completed = 0;
  double completed_per_second = 0;
  double cpu_percent = 0;
  double cpu_ms = 0;
  double processors = 0;
  double resident_bytes = 0;
  std::vector<LaneStatus> lanes{};
};

/// what() is a whole message for the user.
class NoStatus : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// From an admin URL as people type it: the scheme and a final slash are optional. Throws
/// std::invalid_argument.
std::string status_url(const std::string& admin_url);

/// Throws NoStatus.
DaemonStatus fetch_status(const std::string& url);

/// Tells the user, and returns the exit code.
int report(const NoStatus& error);

}  // namespace poolwatch::terminal
