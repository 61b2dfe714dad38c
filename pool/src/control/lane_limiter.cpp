#include "control/lane_limiter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poolwatch::control {
namespace {

using namespace std::chrono_literals;

/// Room above any limit that is derived from the load, for the bursts of a small one.
constexpr int slack = 8;
/// How long a lane must leave workers alone for its spell to end.
constexpr auto calm = 500ms;
constexpr auto least_patience = 50ms;

constexpr auto shortest_window = 100ms;
constexpr int fewest_completions = 12;
/// A probe whose result is in doubt goes on until either of these.
constexpr int enough_completions = 200;
constexpr auto longest_probe = 2s;
constexpr auto rest_between_probes = 1s;
/// A higher limit is kept if throughput reaches this multiple of the baseline's; a lower one likewise.
constexpr double gain_to_keep_higher = 1.05;
constexpr double share_to_keep_lower = 0.95;
/// Throughput that moves by this factor under one limit means that the dependency has changed.
constexpr double upheaval = 2;

double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

/// The relative error of a count of random completions.
double scatter(double completions) { return 1 / std::sqrt(completions); }

}  // namespace

int LaneLimiter::step(Duration now, const LaneCensus& lane, int min_threads) {
  const Duration elapsed = now - std::exchange(now_, now);
  const LaneCensus before = std::exchange(lane_, lane);
  const std::uint64_t completions = lane.finished - before.finished;
  floor_ = std::max(min_threads, 4);

  // Before looking at this census, which may be the first after an idle pool's long sleep.
  if (now - last_blocking_ > std::max<Duration>(calm, patience())) limit_ = 0;
  // Behind its own limit a lane blocks few workers, and lifting that limit would let the whole backlog in.
  if (lane.asleep >= floor_ / 2 || (limit_ > 0 && lane.asleep > 0 && is_held())) {
    last_blocking_ = now;
    if (limit_ == 0) return begin_spell();
  }
  if (limit_ == 0) return limit_;

  if (before.in_flight == 0) last_completion_ += elapsed;  // Having nothing to do is no stall.
  mean_in_flight_ += (lane.in_flight - mean_in_flight_) * std::min(seconds(elapsed), 1.0);
  peak_in_flight_ = std::max<double>(lane.in_flight, peak_in_flight_ * std::exp(-seconds(elapsed) / 4));
  if (completions > 0) note_completions(completions);
  if (limit_ == unbounded) return limit_;

  if (is_held()) was_held_ = window_.was_held = true;
  if (lane.waiting == 0) {
    float_above_load();
  } else if (completions > 0) {
    measure();
  } else {
    grow_if_stalled();
  }
  return limit_;
}

int LaneLimiter::begin_spell() {
  peak_in_flight_ = 0;
  last_completion_ = now_;
  longest_gap_ = 0;
  was_held_ = false;
  forget_baseline();
  return limit_ = unbounded;
}

void LaneLimiter::note_completions(std::uint64_t completions) {
  const double turnovers = static_cast<double>(completions) / std::max(lane_.in_flight, fewest_completions);
  const double gap = seconds(now_ - std::exchange(last_completion_, now_));
  longest_gap_ = std::max(gap, longest_gap_ * std::exp(-turnovers / 4));
  if (limit_ != unbounded) return;
  const int in_flight = std::max(lane_.in_flight + static_cast<int>(completions), lane_.asleep);
  mean_in_flight_ = in_flight;
  limit_ = std::max(in_flight + in_flight / 4 + slack, floor_);
  restart_window(0);
}

Duration LaneLimiter::patience() const {
  const auto gaps = std::chrono::duration_cast<Duration>(std::chrono::duration<double>(3 * longest_gap_));
  return std::max<Duration>(gaps, least_patience);
}

void LaneLimiter::float_above_load() {
  const int load = std::max(static_cast<int>(mean_in_flight_), lane_.in_flight);
  const int ceiling = std::max(2 * load + slack, floor_);
  // A burst that met the limit and has cleared was delayed for nothing. Overload never clears like that.
  const bool has_cleared = was_held_ && 4 * lane_.in_flight <= 3 * limit_;
  if (has_cleared) was_held_ = false;
  const int room_for_bursts = std::max(ceiling, static_cast<int>(1.25 * peak_in_flight_) + slack);
  if (limit_ > room_for_bursts + room_for_bursts / 4) {
    limit_ = room_for_bursts;
    forget_baseline();
  } else if (has_cleared) {
    limit_ = std::max(limit_, std::min(limit_ + (limit_ + 3) / 4, ceiling));
  }
  if (window_.start) restart_window(0);
}

void LaneLimiter::grow_if_stalled() {
  if (!is_held() || lane_.asleep == 0) return;
  if (now_ - std::max(last_completion_, last_growth_) <= patience()) return;
  last_growth_ = now_;
  set_limit(2 * limit_);
  forget_baseline();
}

void LaneLimiter::measure() {
  if (lane_.finished < window_.finished_at_end) return;
  const auto turnover = static_cast<std::uint64_t>(limit_);
  if (!window_.start) {
    window_ = {
        .start = now_, .finished_at_start = lane_.finished, .finished_at_end = lane_.finished + turnover};
    return;
  }
  const std::uint64_t completions = lane_.finished - window_.finished_at_start;
  const Duration length = now_ - *window_.start;
  if (completions < fewest_completions || length < shortest_window) {
    window_.finished_at_end += turnover;
    return;
  }
  const Measurement result{limit_, static_cast<double>(completions), seconds(length)};
  if (is_too_close_to_call(result)) {
    window_.finished_at_end += turnover;
    return;
  }
  // A backlog that never met the limit waits for something else, such as the CPU, and teaches nothing.
  const bool is_telling = window_.was_held;
  restart_window(0);
  if (is_telling) judge(result);
}

bool LaneLimiter::is_too_close_to_call(const Measurement& result) const {
  if (probe_ == Probe::none || result.completions >= enough_completions) return false;
  if (result.seconds >= seconds(longest_probe)) return false;
  return std::abs(result.throughput() / baseline_->throughput() - bar()) < 2 * scatter(result.completions);
}

double LaneLimiter::bar() const {
  // Chance must not ratchet the limit up, so a thin baseline has to be beaten clearly.
  return probe_ == Probe::up ? gain_to_keep_higher + 1.5 * scatter(baseline_->completions)
                             : share_to_keep_lower;
}

void LaneLimiter::judge(const Measurement& result) {
  const double ratio = baseline_ ? result.throughput() / baseline_->throughput() : 0;
  switch (probe_) {
    case Probe::none:
      if (ratio > upheaval || ratio < 1 / upheaval) {
        baseline_ = result;
        return probe(Probe::up, false);
      }
      baseline_->absorb(result);
      if (now_ >= next_probe_at_) probe(next_probe_, false);
      return;
    case Probe::up:
      if (ratio < bar()) return revert(Probe::down);
      baseline_ = result;
      return probe(Probe::up, true);
    case Probe::down:
      if (ratio < bar()) return revert(Probe::up);
      baseline_->limit = limit_;  // The old figure stays, or a run of small losses would each pass.
      return probe(Probe::down, true);
  }
}

void LaneLimiter::probe(Probe direction, bool is_repeat) {
  const int lower = is_repeat ? limit_ / 2 : limit_ * 2 / 3;
  const int limit = direction == Probe::up ? 2 * limit_ : std::max(lower, floor_);
  if (limit == limit_) return revert(Probe::up);
  probe_ = direction;
  set_limit(limit);
}

void LaneLimiter::revert(Probe next) {
  probe_ = Probe::none;
  next_probe_ = next;
  next_probe_at_ = now_ + rest_between_probes;
  set_limit(baseline_->limit);
}

void LaneLimiter::set_limit(int limit) {
  limit_ = limit;
  restart_window(lane_.in_flight);  // What is in flight was admitted under the old limit.
}

void LaneLimiter::restart_window(int completions_to_skip) {
  window_ = {.finished_at_end = lane_.finished + static_cast<std::uint64_t>(completions_to_skip)};
}

void LaneLimiter::forget_baseline() {
  baseline_.reset();
  probe_ = Probe::none;
}

}  // namespace poolwatch::control
