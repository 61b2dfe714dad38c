#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ipc/commands.hpp"
#include "trace/nettrace.hpp"

namespace poolwatch::dotnet {

/// What a runtime has said of its pool during one session. Totals count from the first tick.
struct Counters {
  std::uint64_t ticks = 0;          ///< How often it has sent its counters.
  std::chrono::nanoseconds time{};  ///< Of the last tick, on its clock.
  int threads = 0;
  std::int64_t queued = 0;
  std::uint64_t completed = 0;
  std::optional<std::int64_t> timers{};
  std::optional<std::int64_t> assemblies{};
  std::optional<std::int64_t> lock_contentions{};

  // It tells these only when they change.
  std::optional<int> goal{};
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
  std::map<std::string, std::uint64_t> adjustments{};
  /// How often it has added workers because others were blocked.
  std::uint64_t rises_for_blocking = 0;
};

/// Builds Counters from the events of the session that stays open.
class CounterReader {
 public:
  /// EventCounters and not .NET 9's meters: they exist on .NET 8, and do not lock other tools out.
  static std::vector<Provider> providers(std::chrono::nanoseconds interval);

  /// Throws FormatError.
  void add(const Event& event);
  const Counters& counters() const { return counters_; }

 private:
  void add_counter(const Event& event);
  void add_adjustment(Bytes payload);

  Counters counters_;
  // Each counter is an event of its own. These three are published together.
  std::optional<std::int64_t> threads_;
  std::optional<std::int64_t> queued_;
  std::optional<std::int64_t> completed_;
};

}  // namespace poolwatch::dotnet
