#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "terminal/commands.hpp"
#include "terminal/counters.hpp"
#include "terminal/reporter.hpp"

namespace poolwatch::terminal {

/// From "dd:hh:mm:ss", any shorter end of that, or a number with s, m, h or d. Throws std::invalid_argument.
std::chrono::seconds parse_watch_duration(std::string_view text);

/// As "2026-01-31T12:00:00.250Z".
std::string timestamp(Time time);

/// Reads one source at a fixed interval until the duration is over or a signal comes. It keeps trying through
/// a restart, since that is when somebody is watching.
class Watch {
 public:
  enum class Event { reading, lost, key, end };

  /// Takes the first reading, and blocks SIGINT and SIGTERM for good. Throws std::invalid_argument or
  /// NoStatus.
  explicit Watch(const WatchOptions& options);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Waits for the next event. `key` means that the descriptor `keyboard` can be read.
  Event next(int keyboard = -1);

  /// The last that came.
  const Status& status() const { return status_; }
  const std::vector<Row>& rows() const { return rows_; }
  /// Why the last reading failed; empty if it did not.
  const std::string& error() const { return error_; }

  /// Of the last reading that did not fail.
  std::chrono::nanoseconds age() const { return Clock::now() - read_at_; }

 private:
  using Clock = std::chrono::steady_clock;

  Event read();

  std::chrono::milliseconds interval_;
  Counters counters_;
  std::unique_ptr<Reporter> reporter_;
  std::string source_;
  Clock::time_point due_;
  Clock::time_point end_ = Clock::time_point::max();
  Clock::time_point read_at_;
  Status status_;
  std::vector<Row> rows_;
  std::string error_;
  int signals_ = -1;
};

}  // namespace poolwatch::terminal
