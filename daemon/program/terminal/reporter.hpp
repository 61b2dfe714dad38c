#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/status.hpp"
#include "terminal/commands.hpp"

namespace poolwatch::terminal {

/// what() is a whole message for the user.
class NoStatus : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The process has ended, and no other will take its place.
class SubjectEnded : public NoStatus {
 public:
  using NoStatus::NoStatus;
};

inline constexpr int no_status_code = 3;
/// Tells the user, and returns the exit code.
int report(const NoStatus& error);

/// What a source reported, with the admin API's form of it for --json.
template <class Value>
struct Reading {
  Value value{};
  std::string json{};
};

/// Reports on sources: those of a daemon, or processes that it watches itself. Members throw NoStatus.
class Reporter {
 public:
  virtual ~Reporter() = default;

  /// Never empty.
  virtual std::vector<std::string> sources() = 0;
  virtual Reading<Status> status(const std::string& source) = 0;
  virtual Reading<Stacks> stacks(const std::string& source) = 0;
  /// The HTML file.
  virtual std::string report(const std::string& /*source*/, std::optional<std::uint64_t> /*episode*/) {
    throw NoStatus("only a daemon keeps the past");
  }

  /// A sentence for each source that lately ended while work waited or was stuck.
  virtual std::vector<std::string> troubled_endings() { return {}; }

  /// Waits until there has been time for a verdict, and for its culprit.
  virtual void settle() {}
  /// Tells its sources from those of other reporters.
  virtual std::string address() const { return ""; }
  /// From now on, waits no longer than this for an answer.
  virtual void hurry(std::chrono::seconds /*timeout*/) {}
};

/// How processes are watched.
struct Watching {
  std::chrono::milliseconds interval = std::chrono::seconds(1);
  bool is_one_look = true;  ///< It takes stacks and meters without waiting for a sign of trouble.
};

/// One for each URL, or one for all processes. Throws std::invalid_argument
/// or NoStatus.
std::vector<std::unique_ptr<Reporter>> open_reporters(const Subject& subject, Watching watching = {});

/// From an admin URL as people type it: the scheme and a final slash are optional. Throws
/// std::invalid_argument.
std::string admin_url(const std::string& typed);

std::unique_ptr<Reporter> make_daemon_reporter(const std::string& url, const Subject& subject);
std::unique_ptr<Reporter> make_process_reporter(const Subject& subject, Watching watching);

}  // namespace poolwatch::terminal
