#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "counters.hpp"
#include "maximum.hpp"
#include "model/observation.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// The workers of one capture.
struct Census {
  WorkerStates busy{};
  int listeners = 0;  ///< Of those that are busy.
  int in_passing =
      0;  ///< Of those that run: the ones outside the user's code, which soon take the next item.
  int idle = 0;

  int threads() const { return busy.active() + idle; }
};

/// The pool's queue, goal and limits, and whether work waits.
class Pool {
 public:
  explicit Pool(Duration interval) : interval_(interval) {}

  void add(const Tick& tick);
  void add(trace::Instant time, const trace::GoalChanged& change);
  void add(trace::Instant time, const Census& census);
  void add(trace::Instant time, trace::ThroughputSampled sample);
  void add(const trace::LimitsSet& limits);
  void add(const trace::SettingsRead& settings);
  void lose_ticks() { tick_.reset(); }
  void lose_pool_events();
  void excuse_stall() { maximum_.excuse_stall(); }

  /// Whether the last tick is so recent that it shows the present.
  bool has_fresh_tick(trace::Instant now) const;
  /// Whether more is queued than a moment's work.
  bool has_backlog(trace::Instant now) const { return has_fresh_tick(now) && has_backlog_; }
  /// Whether the runtime has lately added a worker because others were blocked.
  bool has_grown_for_blocking(trace::Instant now) const;
  /// When the last backlog was first seen.
  trace::Instant backlog_since() const { return backlog_since_; }
  /// When the last backlog ended.
  std::optional<trace::Instant> drained_at() const { return drained_at_; }
  std::optional<int> threads() const { return tick_ ? std::optional(tick_->threads) : std::nullopt; }
  double completed_per_second() const { return completed_per_second_; }
  /// The highest goal that hill climbing has reached in steps from few workers. 0 if it has not been seen to.
  int highest_climb() const { return highest_climb_; }
  int processors() const { return settings_.processors.value_or(1); }

  void describe(trace::Instant now, Observation& seen) const;

 private:
  bool is_starving(trace::Instant now) const;
  bool is_exhausted(trace::Instant time, const Census& census) const;

  Duration interval_;
  trace::SettingsRead settings_;
  InferredMaximum maximum_;

  std::optional<Tick> tick_;
  Duration tick_spacing_{};  ///< Longer than the interval where another tool sets the pace.
  double completed_per_second_ = 0;
  bool has_backlog_ = false;
  trace::Instant backlog_since_{};
  std::optional<trace::Instant> drained_at_;

  std::optional<int> goal_;
  int highest_climb_ = 0;
  std::map<std::string, std::uint64_t> adjustments_;
  std::optional<trace::Instant> last_stirred_;  ///< When the runtime last measured or changed the pool.
  std::optional<trace::Instant> last_starvation_;
  std::optional<trace::Instant> last_rise_for_blocking_;

  /// The first and the last of the captures in a row that found no worker to spare.
  std::optional<trace::Instant> exhausted_since_;
  trace::Instant exhausted_until_{};
  bool was_exhausted_ = false;
  std::optional<trace::Instant> counted_at_;
};

}  // namespace poolwatch::dotnet::analysis
