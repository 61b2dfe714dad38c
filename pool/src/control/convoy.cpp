#include "control/convoy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poolwatch::control {
namespace {

using namespace std::chrono_literals;

/// Above any real number of threads or connections, and safe to double.
constexpr int highest_limit = 1 << 24;
/// How long the limit must hold nothing back for the convoy to be over.
constexpr Duration ends_after_unused_for = 500ms;

/// A convoy has stalled if no item has finished for this many times the longest recent gap, and for
/// `shortest_stall`.
constexpr double gaps_in_a_stall = 3;
constexpr Duration shortest_stall = 50ms;
/// A long gap is remembered for about this many turnovers. In a turnover, as many items finish as the limit
/// admits.
constexpr double gap_memory = 8;

/// A window ends with enough items to be within about an eighth of the truth; slow work settles for fewer.
constexpr std::int64_t enough_items = 64;
constexpr Duration shortest_window = 100ms;
constexpr std::int64_t fewest_items = 16;
constexpr Duration long_window = 1s;

/// Half the limit gives between half and all of the throughput. These divide that range in three.
constexpr double share_if_ample = 0.9;
constexpr double share_if_scaling = 0.65;
/// An unconfirmed convoy must keep this share of its earlier throughput. It may fall behind by half the
/// limit, since that many can finish in one batch, and by `shortfall_by_chance` items in any case.
constexpr double share_to_keep = 0.8;
constexpr int shortfall_by_chance = 12;
/// Twice the limit must give this much more to be doubled again.
constexpr double gain_if_scaling = 1.4;
/// Capacity has come back if items finish that much faster than usual, until they are ahead by the limit,
/// which can finish in one batch, and by this many more.
constexpr int surplus_by_chance = 4;
/// The usual throughput is the mean of about this many windows.
constexpr int windows_in_usual = 4;
/// A trial may cost throughput, so it is followed by this many times its length without one.
constexpr int pause_per_trial = 6;
constexpr Duration shortest_pause = 2s;

}  // namespace

Convoy::Convoy(Duration now, const ConvoyEvidence& evidence, const Census& census)
    : members_(evidence.lanes, evidence.wait),
      address_(evidence.address),
      limit_(std::max(load_of(evidence.lanes, census) - evidence.queuing, lowest_limit(census))),
      now_(now),
      floor_(lowest_limit(census)),
      is_unconfirmed_(evidence.address == 0),
      earlier_throughput_(evidence.throughput),
      last_held_(now),
      last_progress_(now),
      longest_gap_(in_seconds(evidence.gap)) {
  step(now, census);
  enter(Phase::steady);
}

void Convoy::step(Duration now, const Census& census) {
  const Duration elapsed = now - std::exchange(now_, now);
  if (in_flight_ == 0) last_progress_ += elapsed;  // Time with nothing in flight does not count as a stall.
  floor_ = lowest_limit(census);
  limit_ = std::max(limit_, floor_);

  const LaneCensus all = members_.step(census);
  const auto finished = static_cast<std::int64_t>(all.finished);
  in_flight_ = all.in_flight;
  // A place that has just been given back may not have been taken again yet.
  is_held_ = all.waiting > 0 && in_flight_ + finished >= limit();
  // A backlog that follows a long idle spell does not keep the old convoy alive.
  if (is_held_ && all.asleep > 0 && elapsed < ends_after_unused_for) last_held_ = now;

  if (is_unconfirmed_) note_shortfall(elapsed, all.ended.count, census);
  if (finished > 0 || all.ended.count > 0) note_progress(std::max<std::int64_t>(finished, all.ended.count));
  note_surplus(elapsed, finished);
  if (finished > 0) measure(finished);
  // What is in flight may be waiting for an item that the limit keeps out.
  if (is_held_ && now - std::max(last_progress_, last_doubling_) > stall_timeout()) {
    double_limit();
    enter(Phase::steady);
  }
}

bool Convoy::absorb(const Convoy& newer) {
  if (!newer.is_unconfirmed_ || !members_.is_similar(newer.members_)) return false;
  for (const std::size_t lane : newer.lanes()) members_.add(lane);
  limit_ = std::max(limit_, newer.limit_);
  in_flight_ += newer.in_flight_;
  next_trial_at_ = {};
  enter(Phase::steady);
  return true;
}

void Convoy::note_shortfall(Duration elapsed, int ended, const Census& census) {
  const double due = is_held_ ? share_to_keep * earlier_throughput_ * in_seconds(elapsed) : 0;
  // Other lanes in the same queue would take the turns that this one leaves.
  shortfall_ = members_.has_similar_lane_outside(census) ? 0 : std::max(shortfall_ + due - ended, 0.0);
}

void Convoy::note_surplus(Duration elapsed, std::int64_t finished) {
  if (phase_ != Phase::steady || usual_throughput_ == 0) return;
  const double due = gain_if_scaling * usual_throughput_ * in_seconds(elapsed);
  surplus_ = std::max(surplus_ + static_cast<double>(finished) - due, 0.0);
  if (!is_held_ || surplus_ <= limit_ + surplus_by_chance) return;
  baseline_ = gain_if_scaling * usual_throughput_;
  double_limit();
  enter(Phase::growth);
}

void Convoy::note_progress(std::int64_t items) {
  const double turnovers = static_cast<double>(items) / limit_;
  const double gap = in_seconds(now_ - std::exchange(last_progress_, now_));
  longest_gap_ = std::max(gap, longest_gap_ * std::exp(-turnovers / gap_memory));
}

void Convoy::measure(std::int64_t finished) {
  window_.finished += finished;
  if (window_.finished < window_.due) return;
  const Window next{.start = now_, .due = limit()};
  if (!window_.start) {
    window_ = next;
    return;
  }
  const Duration length = now_ - *window_.start;
  if (length < shortest_window || window_.finished < (length < long_window ? enough_items : fewest_items)) {
    window_.due += limit();
    return;
  }
  if (!throughput_) measured_at_ = now_;
  throughput_ = static_cast<double>(std::exchange(window_, next).finished) / in_seconds(length);
  if (phase_ != Phase::trial && is_held_) {
    const bool is_first = usual_throughput_ == 0;
    usual_throughput_ += (*throughput_ - usual_throughput_) / (is_first ? 1 : windows_in_usual);
  }
  if (phase_ != Phase::growth) return;
  const bool has_scaled = *throughput_ >= gain_if_scaling * baseline_;
  if (is_held_) baseline_ = *throughput_;
  if (is_held_ && has_scaled) {
    double_limit();
    enter(Phase::growth);
  } else {
    phase_ = Phase::steady;
  }
}

void Convoy::begin_trial() {
  baseline_ = throughput_.value_or(0);
  trial_limit_ = limit_ / 2;
  is_repeat_ = false;
  enter(Phase::trial);
}

void Convoy::end_trial(bool do_others_go_on) {
  if (phase_ != Phase::trial || !throughput_) return;
  const Duration length = measured_at_ - phase_began_;
  if (do_others_go_on && now_ - measured_at_ < pause_per_trial * length) return;
  next_trial_at_ = now_ + std::max(shortest_pause, pause_per_trial * length);

  const double share = *throughput_ / baseline_;
  if (share >= share_if_ample) {
    limit_ = std::max(trial_limit_ + trial_limit_ / 2, floor_);
    trial_limit_ /= 2;  // The baseline stays, or small losses could add up unnoticed.
    is_repeat_ = true;
    is_unconfirmed_ = false;
    shortfall_ = 0;
    enter(2 * trial_limit_ >= floor_ ? Phase::trial : Phase::steady);
  } else if (share < share_if_scaling && !is_repeat_) {
    double_limit();
    enter(Phase::growth);
  } else {
    enter(Phase::steady);
  }
}

void Convoy::enter(Phase phase) {
  phase_ = phase;
  phase_began_ = now_;
  throughput_.reset();
  surplus_ = 0;
  window_ = {.due = in_flight_};
}

void Convoy::double_limit() {
  limit_ = std::min(2 * limit_, highest_limit);
  last_doubling_ = now_;
  usual_throughput_ = 0;
}

Duration Convoy::stall_timeout() const {
  const std::chrono::duration<double> gaps(gaps_in_a_stall * longest_gap_);
  return std::max(std::chrono::duration_cast<Duration>(gaps), shortest_stall);
}

bool Convoy::is_in_doubt() const { return is_unconfirmed_ && (in_flight_ > limit_ || shortfall_ > 1); }

bool Convoy::is_over() const {
  return now_ - last_held_ > std::max(ends_after_unused_for, stall_timeout()) ||
         shortfall_ > std::max(limit_ / 2, shortfall_by_chance);
}

}  // namespace poolwatch::control
