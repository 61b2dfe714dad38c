#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dotnet/process.hpp"
#include "model/source.hpp"

namespace poolwatch::dotnet {

/// With neither pids nor names: every process that can be attached to.
struct Selection {
  std::vector<int> pids{};
  std::vector<std::string> names{};
};

AttachError nothing_named(const std::string& name);

class Seat;

/// Keeps a source for each chosen process, as processes come and go. A source has its program's name, with
/// "-2", "-3" and so on for further instances, and passes to the next process of that name. For one thread.
class Roster {
 public:
  using Clock = std::chrono::steady_clock;

  struct News {
    std::vector<std::shared_ptr<Source>> sources{};
    std::vector<std::string> messages{};  ///< For the log.
  };

  /// `interval` is between readings of the counters. Throws AttachError if a pid is not that of a .NET
  /// process.
  Roster(const Selection& selection, Duration interval);

  /// Call it about once a second. It only reads /proc, so no process can hold it up. A source that it has
  /// ended throws SourceEnded, and its name is used again once all have let go of it.
  News scan(Clock::time_point now = Clock::now());

 private:
  struct Entry {
    std::string program{};
    int number = 1;
    std::shared_ptr<Seat> seat{};
    std::optional<Process> process{};
    Clock::time_point seated_at{};
    Clock::time_point vacant_since{};
    bool is_permanent = false;
  };
  /// Of a process that was passed over. It may yet become a .NET process, by exec.
  struct Recheck {
    Clock::time_point due{};
    Clock::duration gap{};
    bool is_reported = false;
  };

  std::vector<Process> find_newcomers(Clock::time_point now, News& news);
  bool is_chosen(const Process& process, Recheck& recheck, News& news) const;
  void seat(const Process& process, Clock::time_point now, News& news);
  Entry& add_entry(const std::string& program, News& news);
  void end_vacant(Clock::time_point now, News& news);

  const std::vector<std::string> names_;
  const bool takes_all_;
  /// How long a source waits for a successor before it ends. That of a chosen name waits for good.
  const std::chrono::seconds vacancy_;
  const Duration interval_;
  std::vector<Process> given_;  ///< By pid, and not yet seated.
  std::vector<Entry> entries_;
  std::map<std::string, std::weak_ptr<Seat>> names_in_use_;
  std::map<int, Recheck> passed_over_;
};

}  // namespace poolwatch::dotnet
