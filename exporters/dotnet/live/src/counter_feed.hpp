#pragma once

#include <atomic>
#include <optional>

#include "inbox.hpp"
#include "live/session.hpp"
#include "live/watch_options.hpp"

namespace poolwatch::dotnet::live {

/// Keeps the counters and meters coming, and leaves other tools what they asked for.
///
/// A runtime has two ways to send its counters, and each has settings that all readers share.
///
/// - Meters, on .NET 9 and newer: the first reader fixes the settings, and refuses those with others. We
///   ask for what dotnet-counters does. If another tool is there first, we join it and add nothing.
/// - EventCounters: the shortest interval wins, and dotnet-monitor discards ticks of any but its own. So we
///   use them only where meters give nothing, and name no interval while another tool may be reading.
class CounterFeed {
 public:
  /// Throws AttachError, also if the process can send no counters at all.
  CounterFeed(const Process& process, int major_version, const WatchOptions& options, Inbox& inbox);

  /// Call it about once a tick. Throws AttachError or FormatError.
  void keep_up(bool wants_request_meters);

  bool is_over() const;
  bool has_ticked() const { return has_pool_counters_ && has_method_count_; }
  /// Whether the ticks come at another tool's pace, if at all.
  bool is_only_listening() const;

 private:
  void open_meters();
  void open_event_counters();
  bool may_ask_for_event_counters() const;
  bool thread_appears(std::string_view name) const;
  void take(trace::Event event);

  const Process& process_;
  const WatchOptions& options_;
  Inbox& inbox_;

  bool has_pool_from_meters_;
  bool has_request_meters_;
  bool has_joined_meters_ = false;
  std::optional<trace::Instant> listening_since_;  ///< To EventCounters.

  // The sessions' threads write these.
  std::atomic<bool> has_pool_counters_ = false;
  std::atomic<bool> has_method_count_ = false;
  std::atomic<bool> are_meters_refused_ = false;
  std::atomic<trace::Instant> last_sign_of_life_;

  // Last, since their threads use the others.
  std::optional<Session> meters_;
  std::optional<Session> event_counters_;
};

}  // namespace poolwatch::dotnet::live
