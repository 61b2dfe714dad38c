#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/time.hpp"

/// What to ask a runtime for, so that it sends the events of events.hpp.
namespace poolwatch::dotnet::trace {

enum class Level : std::uint32_t { informational = 4, verbose = 5 };

struct Provider {
  std::string_view name{};
  std::uint64_t keywords = 0;
  std::string arguments{};  ///< As "key=value;key=value", in ASCII.
  Level level = Level::informational;
};

/// Keywords of the runtime's own provider.
enum Keyword : std::uint64_t {
  gc_keyword = 0x1,  ///< PauseBegan and PauseEnded, of the sampler too.
  jit_keyword = 0x10,
  lock_keyword = 0x4000,
  pool_keyword = 0x10000,
  wait_keyword = 0x400'0000'0000,  ///< WaitBegan and WaitEnded. It needs Level::verbose.
};

Provider runtime_events(std::uint64_t keywords, Level level = Level::informational);
Provider sampler();
/// RequestBegan.
Provider request_starts();
/// ReliefReported. Asking for it loads nothing. The arguments, if any, are a command to the assembly.
Provider relief_reports(std::string arguments = {});
/// A session needs a provider, also if it is only for a rundown. This one sends nothing.
Provider no_events();

/// The runtime has one interval for all readers, the shortest that any has asked for. With none, this reader
/// changes nothing, and gets the ticks that others have asked for.
Provider event_counters(std::optional<Duration> interval);

struct MeterChoice {
  /// The first reader's settings bind all, and a later one with others is refused.
  struct Settings {
    Duration interval{};
    int most_histograms = 0;
  };

  bool has_pool = false;               ///< The runtime's own meter, which .NET 9 and newer have.
  bool has_requests = false;           ///< Routes, HttpClient, Npgsql and rate limiters.
  std::optional<Settings> settings{};  ///< With none, it joins a session that another tool has begun.
};

/// Every reader gets all instruments that any has asked for.
Provider meters(const MeterChoice& choice);

}  // namespace poolwatch::dotnet::trace
