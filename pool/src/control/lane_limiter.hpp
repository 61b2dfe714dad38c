#pragma once

#include <climits>
#include <cstdint>
#include <optional>

#include "control/census.hpp"

namespace poolwatch::control {

/// Discovers how much of one lane's work is worth having in flight.
///
/// A *spell* lasts while the lane blocks workers. It begins with no limit, since nothing is known and the
/// lane may be waiting for its own queued items. The first completion sets a limit a little above what is in
/// flight. From then on:
///   - While the lane keeps up, the limit floats above its load.
///   - While it has a backlog, the limit is probed up and down, and a move is kept only if throughput says
///   so.
///     Run times would mislead: an unfair mutex lets one thread finish quickly again and again.
///   - If completions stop, the limit doubles until they resume.
class LaneLimiter {
 public:
  /// The limit: 0 outside a spell, or `unbounded`, or a number.
  int step(Duration now, const LaneCensus& lane, int min_threads);

 private:
  enum class Probe { none, up, down };

  /// Whole turnovers of the work in flight, from one completion to another: exact even if they come in
  /// bursts.
  struct Window {
    std::optional<Duration> start{};  ///< None while the last change of the limit is still working through.
    std::uint64_t finished_at_start = 0;
    std::uint64_t finished_at_end = 0;
    bool was_held = false;
  };

  struct Measurement {
    int limit;
    double completions;
    double seconds;

    double throughput() const { return completions / seconds; }
    void absorb(const Measurement& later) {
      constexpr double kept = 0.8;
      completions = kept * completions + later.completions;
      seconds = kept * seconds + later.seconds;
    }
  };

  int begin_spell();
  void note_completions(std::uint64_t completions);
  void float_above_load();
  void grow_if_stalled();
  void measure();
  bool is_too_close_to_call(const Measurement& result) const;
  double bar() const;
  void judge(const Measurement& result);
  void probe(Probe direction, bool is_repeat);
  void revert(Probe next);
  void set_limit(int limit);
  void restart_window(int completions_to_skip);
  void forget_baseline();
  bool is_held() const { return lane_.waiting > 0 && lane_.in_flight >= limit_; }
  Duration patience() const;

  // This step's input.
  Duration now_{};
  LaneCensus lane_{};
  int floor_ = 1;

  int limit_ = 0;
  Duration last_blocking_{};
  double mean_in_flight_ = 0;  ///< Over about a second.
  double peak_in_flight_ = 0;  ///< Over a few.
  bool was_held_ = false;

  Duration last_completion_{};
  Duration last_growth_{};
  double longest_gap_ = 0;  ///< Between completions, in seconds; fades as more of them come.

  Window window_{};
  std::optional<Measurement> baseline_;
  Probe probe_ = Probe::none;
  Probe next_probe_ = Probe::up;
  Duration next_probe_at_{};
};

}  // namespace poolwatch::control
