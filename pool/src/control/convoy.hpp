#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "control/census.hpp"
#include "control/convoy_evidence.hpp"
#include "control/convoy_lanes.hpp"

namespace poolwatch::control {

/// Lanes that queue for one thing, and the limit that they share: about twice what that thing serves at once.
///
/// The limit is checked by *trials*: for a moment it is halved. If throughput stays, the limit was higher
/// than is of use. If throughput falls as the limit did, more would be served if more were let in.
///
/// Trials are seconds apart. Between them, throughput that rises under an unchanged limit shows that capacity
/// has come back, and the limit doubles at once.
class Convoy {
 public:
  Convoy(Duration now, const ConvoyEvidence& evidence, const Census& census);

  void step(Duration now, const Census& census);
  void add(std::size_t lane) { members_.add(lane); }
  /// Takes the lanes of a convoy that was found later, if that seems to be in the same queue.
  bool absorb(const Convoy& newer);

  bool wants_trial() const { return can_begin_trial() && now_ >= next_trial_at_; }
  bool can_begin_trial() const { return phase_ == Phase::steady && throughput_ && is_held_; }
  void begin_trial();
  bool is_measuring_trial() const { return phase_ == Phase::trial && !throughput_; }
  /// Acts on a trial that has its result. It waits a while for the others' trials, if any still go on.
  void end_trial(bool do_others_go_on);

  int limit() const { return phase_ == Phase::trial ? trial_limit_ : limit_; }
  /// No trial has confirmed the convoy, and its limit has either not taken effect yet or is costing
  /// throughput.
  bool is_in_doubt() const;
  std::span<const std::size_t> lanes() const { return members_.lanes(); }
  std::span<const std::size_t> candidates() const { return members_.candidates(); }
  std::uintptr_t address() const { return address_; }
  /// The limit has held nothing back for a while, or the evidence has turned out to be false.
  bool is_over() const;

 private:
  enum class Phase {
    steady,
    trial,
    growth,  ///< The limit has doubled, and does so again if throughput has followed.
  };

  /// Whole turnovers of the work in flight, from one finish to another: exact even if they come in batches.
  struct Window {
    std::optional<Duration> start{};  ///< None while work that the last limit admitted is still finishing.
    std::int64_t finished = 0;
    std::int64_t due = 0;
  };

  void note_shortfall(Duration elapsed, int ended, const Census& census);
  void note_surplus(Duration elapsed, std::int64_t finished);
  void note_progress(std::int64_t items);
  void measure(std::int64_t finished);
  void enter(Phase phase);
  void double_limit();
  Duration stall_timeout() const;

  ConvoyLanes members_;
  std::uintptr_t address_;
  int limit_;
  int trial_limit_ = 0;

  // As of the last step.
  Duration now_;
  int floor_;
  int in_flight_ = 0;
  bool is_held_ = false;

  // Growing waits may also come from a dependency that is getting slower. So a convoy that was found by them
  // is unconfirmed until a trial loses no throughput.
  bool is_unconfirmed_;
  double earlier_throughput_;
  double shortfall_ = 0;  ///< Items that a real convoy would have finished, and this one has not.

  double usual_throughput_ = 0;  ///< While the whole limit is in use. 0 until measured, and after a doubling.
  double surplus_ = 0;           ///< Items finished beyond a clear rise over that.

  Duration last_held_;
  Duration last_progress_;
  Duration last_doubling_{};
  double longest_gap_;  ///< Between finishes, in seconds; fades as more of them come.

  Phase phase_ = Phase::steady;
  Duration phase_began_{};
  Duration measured_at_{};
  Window window_{};
  std::optional<double> throughput_;  ///< In this phase.
  double baseline_ = 0;               ///< The throughput that a trial or a doubling is compared with.
  bool is_repeat_ = false;            ///< This trial follows one that lost nothing.
  Duration next_trial_at_{};
};

}  // namespace poolwatch::control
