#pragma once

#include <deque>
#include <optional>

#include "counters.hpp"
#include "model/runtime_stats.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// The garbage collector's pauses. Those of the sampler, ours or another tool's, are not among them.
class Gc {
 public:
  explicit Gc(trace::Instant start = {}) : heard_since_(start) {}

  void add(trace::Instant time, const trace::PauseBegan& pause);
  void add(trace::Instant time, const trace::PauseEnded& pause);
  void add_tick(trace::Instant time, const Counters& counters);
  void lose_events(trace::Instant time);

  /// For how long the pause that is under way has lasted. Zero if there is none.
  Duration paused_for(trace::Instant now) const;
  std::optional<GcStats> describe(trace::Instant now, const Counters& counters) const;

 private:
  struct Pause {
    trace::Instant end{};
    Duration length{};
  };

  // Of the last few seconds, oldest first.
  std::deque<Pause> pauses_;
  std::deque<Pause> ticks_;  ///< Each with the counter's total.
  std::optional<trace::Instant> paused_since_;
  trace::Instant heard_since_;
  bool has_heard_pause_ = false;
};

}  // namespace poolwatch::dotnet::analysis
