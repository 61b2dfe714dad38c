#include "pool.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;
using trace::GoalReason;
using trace::Instant;

/// A queue that takes less to work off may be there only for the instant in which it was counted.
constexpr std::chrono::duration<double> least_backlog = 50ms;
/// While no item leaves the queue, the runtime reports starvation about once a second.
constexpr Duration starvation_lasts = 1500ms;

/// Under the names that our own pool gives them.
constexpr std::array<std::string_view, static_cast<std::size_t>(GoalReason::unknown)> reason_names{
    "warmup",      "initializing", "random_move",      "climbing_move",       "change_point",
    "stabilizing", "starvation",   "thread_timed_out", "cooperative_blocking"};

}  // namespace

void Pool::add(const Tick& tick) {
  const bool had_backlog = has_backlog_;
  has_backlog_ = false;
  if (tick_ && tick.time > tick_->time) {
    tick_spacing_ = tick.time - tick_->time;
    completed_per_second_ =
        static_cast<double>(tick.completed - tick_->completed) / in_seconds(tick_spacing_);
    has_backlog_ = static_cast<double>(tick.queued) > completed_per_second_ * least_backlog.count();
    maximum_.add_tick(*tick_, tick, has_backlog_);
  }
  if (!had_backlog && has_backlog_) backlog_since_ = tick.time;
  // In a quiet pool, one item that is counted on its way to a worker passes for a backlog.
  if (had_backlog && tick.queued == 0 && (tick_->queued > 1 || backlog_since_ < tick_->time))
    drained_at_ = tick.time;
  tick_ = tick;
}

void Pool::add(Instant time, const trace::GoalChanged& change) {
  if (change.reason != GoalReason::unknown)
    ++adjustments_[std::string(reason_names.at(static_cast<std::size_t>(change.reason)))];
  if (change.reason == GoalReason::starvation) last_starvation_ = last_rise_for_blocking_ = time;
  if (change.reason == GoalReason::cooperative_blocking && change.goal > goal_)
    last_rise_for_blocking_ = time;
  // The goal is never below the minimum, so a high minimum shows as a goal that was high from the first.
  const bool is_climb = change.reason < GoalReason::starvation;
  const int few = 2 * processors() + 2;
  if (is_climb && (highest_climb_ > 0 ? change.goal <= 2 * highest_climb_ : change.goal <= few))
    highest_climb_ = std::max(highest_climb_, change.goal);
  maximum_.add_goal(change.goal);
  goal_ = change.goal;
  last_stirred_ = time;
}

void Pool::add(Instant time, trace::ThroughputSampled /*sample*/) {
  last_stirred_ = time;
  maximum_.add_throughput_sample();
}

void Pool::add(Instant time, const Census& census) {
  const bool is_now = is_exhausted(time, census);
  if (is_now) {
    exhausted_since_ = exhausted_since_.value_or(time);
    exhausted_until_ = time;
  }
  // Between two items a worker looks idle, so one capture alone does not end a spell.
  if (!is_now && !was_exhausted_) exhausted_since_.reset();
  was_exhausted_ = is_now;
  counted_at_ = time;
}

bool Pool::is_exhausted(Instant time, const Census& census) const {
  const int active = census.busy.active() - census.in_passing;
  if (is_starving(time) && active >= goal_) return true;
  // Listeners and a few hung requests hold their workers also while nothing is queued.
  const bool has_traffic = last_stirred_ && time - *last_stirred_ < 5s;
  if (active - census.listeners <= (has_traffic ? 0 : processors())) return false;
  // Hill climbing parks the workers above its goal, even while work waits.
  if (goal_) return active >= *goal_;
  constexpr int busy_for_each_between_items = 20;
  return active >= processors() &&
         (census.idle <= active / busy_for_each_between_items || has_grown_for_blocking(time));
}

void Pool::add(const trace::LimitsSet& limits) {
  settings_.min_threads = limits.min_threads;
  settings_.max_threads = limits.max_threads;
}

void Pool::add(const trace::SettingsRead& settings) {
  // The process may have told its limits already.
  settings_.processors = settings.processors;
  if (!settings_.min_threads) settings_.min_threads = settings.min_threads;
  if (!settings_.max_threads) settings_.max_threads = settings.max_threads;
}

void Pool::lose_pool_events() {
  goal_.reset();
  maximum_.lose_goals();
}

bool Pool::has_fresh_tick(Instant now) const {
  constexpr Duration grace = 2s;  // For a garbage collection, or a machine that is crowded.
  return tick_ && now - tick_->time <= 2 * interval_ + grace;
}

bool Pool::has_grown_for_blocking(Instant now) const {
  return last_rise_for_blocking_ && now - *last_rise_for_blocking_ < starvation_lasts;
}

bool Pool::is_starving(Instant now) const {
  return last_starvation_ && now - *last_starvation_ < starvation_lasts;
}

void Pool::describe(Instant now, Observation& seen) const {
  seen.processors = settings_.processors;
  seen.min_threads = settings_.min_threads;
  seen.max_threads = settings_.max_threads ? settings_.max_threads : maximum_.value();
  seen.max_is_inferred = !settings_.max_threads && seen.max_threads;
  seen.goal = goal_;
  seen.adjustments = adjustments_;
  constexpr Duration longest_spacing = 15s;
  if (has_fresh_tick(now) || (tick_ && now - tick_->time < std::min(tick_spacing_ + 2s, longest_spacing))) {
    seen.read_at = tick_->time;
    seen.threads = tick_->threads;
    seen.queued = tick_->queued;
    seen.completed = tick_->completed;
  }
  constexpr Duration capture_lasts = 4s;
  // A busy pool has no worker to spare now and then, by chance.
  constexpr Duration shortest_spell = 1s;
  if (exhausted_since_ && now - exhausted_until_ < capture_lasts &&
      exhausted_until_ - *exhausted_since_ >= shortest_spell)
    seen.exhausted_for = exhausted_until_ - *exhausted_since_;
  // The runtime reports starvation when work has been queued for half a second, and none has left the queue.
  // The worker that it adds may end the starvation, so its word counts only where no capture tells more.
  if (is_starving(now) && !(counted_at_ && now - *counted_at_ < capture_lasts))
    seen.exhausted_for = std::max<Duration>(seen.exhausted_for, 500ms);
}

}  // namespace poolwatch::dotnet::analysis
