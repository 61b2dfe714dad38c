#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "analysis/analysis.hpp"
#include "budget.hpp"
#include "counter_feed.hpp"
#include "inbox.hpp"
#include "live/watch_options.hpp"
#include "model/source.hpp"
#include "runtime_feed.hpp"
#include "stacks/capturer.hpp"

namespace poolwatch::dotnet::live {

/// Our sessions with one process, from their opening until one breaks. It hands their events to the analysis,
/// and fetches the evidence that the analysis wishes for, within budgets. It interprets nothing itself.
///
/// As for a Source, observe() and capture_stacks() each have a thread of their own. Members throw AttachError
/// or FormatError.
class Attachment {
 public:
  Attachment(Process process, WatchOptions options);

  bool is_over() const { return is_broken_ || counters_.is_over() || runtime_.is_over(); }
  Observation observe();
  std::optional<Stacks> capture_stacks();

 private:
  /// Gives the analysis what has come, and then calls the reader with it.
  template <class Reader>
  auto with_analysis(const Reader& reader);
  void wait_for_first_tick();
  void capture();
  void read_sockets();
  void grant(const analysis::Wishes& wishes, std::uint64_t completed);
  bool keeps_meter_window_open(bool is_wished, std::uint64_t completed);

  const Process process_;
  const WatchOptions options_;
  const std::string version_;
  Inbox inbox_;
  Capturer capturer_;

  std::mutex mutex_;
  analysis::Analysis analysis_;

  // For observe().
  bool has_waited_for_tick_ = false;
  bool is_broken_ = false;  ///< A session was closed and could not be opened again.
  trace::Instant meters_until_{};
  trace::Instant sockets_read_at_{};
  trace::Instant backlog_began_ = now();
  std::uint64_t completed_ = 0;
  /// The meters of requests cost the process some microseconds for each: 1% of one of its processors.
  Budget meter_time_{100, std::chrono::milliseconds(100)};
  Budget socket_time_{300, std::chrono::milliseconds(50)};

  // Last, since their threads use the others.
  CounterFeed counters_;
  RuntimeFeed runtime_;
  std::optional<Session> request_starts_;
};

}  // namespace poolwatch::dotnet::live
