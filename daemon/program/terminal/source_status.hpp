#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace poolwatch::terminal {

/// Absent where the source does not know it.
using Figure = std::optional<double>;

struct LaneStatus {
  std::string name{};
  double queued = 0;
  double running = 0;
  double blocked = 0;
  double completed = 0;
};

/// What the commands use of /api/status. Its strings are as the daemon sent them, not yet fit for a terminal.
struct SourceStatus {
  std::string name{};
  bool is_dotnet = false;
  bool is_draining = false;
  std::int64_t time_ms = 0;
  Figure start_ms{};
  std::string verdict{};
  std::string summary{};
  std::string advice{};
  std::optional<std::string> culprit{};  ///< Its lane.

  Figure threads{};
  Figure running{};
  Figure blocked{};
  Figure idle{};
  Figure queued{};
  Figure oldest_queued_ms{};
  Figure completed{};
  Figure completed_per_second{};
  Figure cpu_percent{};
  Figure cpu_user_ms{};
  Figure cpu_system_ms{};
  Figure processors{};
  Figure resident_bytes{};
  std::vector<LaneStatus> lanes{};
};

/// Throws NoStatus.
SourceStatus parse_status(const std::string& body);

}  // namespace poolwatch::terminal
