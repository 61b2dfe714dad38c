#include "diagnosis/tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "advice.hpp"
#include "summary.hpp"
#include "symptom.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"
#include "vote.hpp"

namespace poolwatch::diagnosis {
namespace {

using namespace std::chrono_literals;

/// A late sample, or one of an idle pool, stands for no more than so many periods.
constexpr double heaviest_sample = 2.5;
/// A pool retries a refused thread or a failed reading well within this, if the fault lasts.
constexpr Duration memory_of_failure = 5s;
/// Workers that together use less of one processor than this are asleep.
constexpr double sleepers_use_at_most = 0.2;
constexpr std::size_t most_changes = 200;

const Sample& a_second_before(const Samples& recent, Time time, const Rules& rules) {
  const auto found = std::ranges::lower_bound(recent, time - 1s - rules.source.period / 2, {}, &Sample::time);
  return found == recent.end() ? recent.back() : *found;
}

Duration time_between(const Sample& before, const Sample& after) {
  return before.pool.read_at && after.pool.read_at ? *after.pool.read_at - *before.pool.read_at
                                                   : after.time - before.time;
}

void derive_rates(Sample& sample, const Sample& before) {
  const Observation& pool = sample.pool;
  const double seconds = in_seconds(time_between(before, sample));
  if (seconds <= 0) {  // The source has no newer reading.
    sample.completed_per_second = before.completed_per_second;
    sample.cpu_percent = before.cpu_percent;
    return;
  }
  if (pool.completed && before.pool.completed) {
    sample.completed_per_second = static_cast<double>(*pool.completed - *before.pool.completed) / seconds;
  }
  if (pool.process && before.pool.process && pool.processors) {
    const double used = in_seconds(pool.process->cpu.total() - before.pool.process->cpu.total());
    sample.cpu_percent = std::clamp(100 * used / seconds / *pool.processors, 0.0, 100.0);
  }
}

std::vector<Refusals> refusals_between(const Observation& before, const Observation& after) {
  std::vector<Refusals> refusals;
  for (std::size_t i = 0; i < std::min(before.lanes.size(), after.lanes.size()); ++i) {
    const RouteRequests from = before.lanes[i].requests.value_or(RouteRequests());
    const RouteRequests to = after.lanes[i].requests.value_or(RouteRequests());
    if (to.refused <= from.refused) continue;
    const std::uint64_t count = to.refused - from.refused;
    // A request that is refused from the queue may have arrived before the first of the two readings.
    const std::uint64_t arrived = std::max(to.arrived - from.arrived, count);
    refusals.push_back(
        {after.lanes[i].name, count, static_cast<double>(count) / static_cast<double>(arrived)});
  }
  std::ranges::stable_sort(refusals, std::greater(), &Refusals::count);
  return refusals;
}

/// The time that the queue takes to move by its length, and no longer than it has been seen to have items.
Duration estimate_wait(const Sample& sample, const Sample& previous, Time queue_filled) {
  if (!sample.pool.queued || !sample.completed_per_second) return sample.pool.exhausted_for;
  const auto length = static_cast<double>(std::min(previous.pool.queued, sample.pool.queued).value_or(0));
  if (length == 0) return {};
  const Duration seen = sample.time - queue_filled;
  if (length >= *sample.completed_per_second * in_seconds(seen)) return seen;
  return std::chrono::duration_cast<Duration>(1s * length / *sample.completed_per_second);
}

WorkerStates count_workers(const Stacks& stacks) {
  WorkerStates workers;
  for (const StackGroup& group : stacks.groups) {
    if (group.is_dedicated) continue;
    if (group.waits_for) workers.blocked += group.count;
    // A worker that is outside the user's code may be idle, so it is not counted.
    if (!group.waits_for && (group.site || !group.lane.empty())) workers.running += group.count;
  }
  return workers;
}

bool totals_began_again(const Observation& before, const Observation& after) {
  return after.incarnation != before.incarnation || (after.completed && after.completed < before.completed);
}

}  // namespace

Tracker::Tracker(Rules rules, Time start, NextEpisodeId next_episode_id)
    : rules_(std::move(rules)),
      diagnosis_{.verdict = Verdict::unknown, .since = start, .summary = "Unknown: there is no sample yet."},
      episodes_(std::move(next_episode_id)),
      now_(start) {}

std::vector<Notice> Tracker::add(Sample sample) {
  if (sample.pool.own_stacks && tells_nothing(sample.pool, rules_.thresholds))
    return fail(sample.time, "neither counters nor stacks show what the pool is doing");
  std::vector<Notice> notices;
  if (auto pause = notice_pause(sample.time)) notices.push_back(*std::move(pause));
  if (!recent_.empty() && totals_began_again(recent_.back().pool, sample.pool)) forget_samples();
  const bool is_news = !recent_.empty() || std::exchange(has_failed_, false);
  if (recent_.empty()) {
    note_start(sample);
  } else {
    note_changes(recent_.back(), sample);
  }
  if (const auto text = relief_announcer_.announce(sample.pool)) {
    note_change(ChangeKind::relief, *text);
    notices.push_back({false, *text});
  }

  const bool has_blocked_workers = sample.pool.workers && sample.pool.workers->blocked > 0;
  derive(sample);
  blocked_time_.add(sample);
  wants_stacks_ = sample.pool.own_stacks ? sample.pool.own_stacks->wants_new
                                         : has_blocked_workers || sample.wait > rules_.thresholds.wait;
  recent_.push_back(std::move(sample));
  while (now_ - recent_.front().time > rules_.evidence_window()) recent_.pop_front();

  const Verdict before = diagnosis_.verdict;
  judge();
  if (diagnosis_.verdict != before && is_news) {
    notices.push_back({is_unhealthy(diagnosis_.verdict),
                       fmt::format("verdict {}, was {}. {} {}", to_string(diagnosis_.verdict),
                                   to_string(before), diagnosis_.summary, diagnosis_.advice)});
  }
  episodes_.add(recent_, rules_, history_.add(recent_.back(), diagnosis_.verdict));
  recent_.back().pool.http.reset();  // Large, and only the history reads it.
  announcer_.announce(episodes_.episodes(), notices);
  return notices;
}

std::vector<Notice> Tracker::fail(Time time, std::string_view reason) {
  now_ = std::max(now_, time);
  const bool is_news = !std::exchange(has_failed_, true);
  const Time since = is_news ? now_ : diagnosis_.since;
  forget_samples();
  diagnosis_ = {
      .verdict = Verdict::unknown, .since = since, .summary = "Unknown: " + text::printable(reason)};
  if (!diagnosis_.summary.ends_with('.')) diagnosis_.summary += '.';
  std::vector<Notice> notices;
  if (is_news) notices.push_back({true, "verdict unknown. " + diagnosis_.summary});
  announcer_.announce(episodes_.episodes(), notices);
  return notices;
}

std::vector<Notice> Tracker::stop(Time time, std::string text) {
  now_ = std::max(now_, time);
  episodes_.interrupt();
  if (!changes_.empty() && changes_.back().kind != ChangeKind::stop)
    note_change(ChangeKind::stop, std::move(text));
  std::vector<Notice> notices;
  announcer_.announce(episodes_.episodes(), notices);
  return notices;
}

void Tracker::forget_samples() {
  if (!recent_.empty()) last_before_gap_ = std::move(recent_.back().pool);
  recent_.clear();
  history_.interrupt();
  episodes_.interrupt();
  diagnosis_ = {.verdict = Verdict::unknown, .since = now_};
  wants_stacks_ = false;
  thread_refused_ = state_unread_ = {};
}

void Tracker::shift(std::chrono::seconds step) {
  for (Time* time : {&now_, &began_, &resumed_, &queue_filled_, &thread_refused_, &state_unread_,
                     &diagnosis_.since, &last_taken_point_}) {
    *time += step;
  }
  for (Sample& sample : recent_) sample.time += step;
  for (Change& change : changes_) change.time += step;
  history_.shift(step);
  episodes_.shift(step);
  adjustments_.shift(step);
}

std::optional<Notice> Tracker::notice_pause(Time time) {
  const Duration gap = time - std::exchange(now_, time);
  if (recent_.empty() || gap - rules_.source.period < shortest_pause) return std::nullopt;
  ++pauses_;
  resumed_ = queue_filled_ = time;
  // The samples from before the pause are moved forward by its length, so that they still vote.
  for (Sample& sample : recent_) sample.time += gap - rules_.source.period;
  return Notice{
      true,
      fmt::format("the watching process stood still for {}: it was stopped, suspended or denied the CPU",
                  text::spoken(gap))};
}

void Tracker::note_start(const Sample& first) {
  began_ = queue_filled_ = first.time;
  adjustments_.begin(first.pool);
  if (!last_before_gap_ || totals_began_again(*last_before_gap_, first.pool)) {
    note_change(ChangeKind::start, describe_start(first.pool, last_before_gap_.has_value()));
    blocked_time_ = {};  // The lines may be those of another version.
  }
}

void Tracker::note_change(ChangeKind kind, std::string text) {
  changes_.push_back({now_, kind, std::move(text)});
  if (changes_.size() > most_changes) changes_.pop_front();
  untaken_changes_ = std::min(untaken_changes_ + 1, changes_.size());
}

void Tracker::note_changes(const Sample& before, const Sample& after) {
  if (auto text = describe_new_limits(before.pool, after.pool))
    note_change(ChangeKind::limits, *std::move(text));
  if (before.pool.queued == 0) queue_filled_ = after.time;
  if (after.pool.thread_start_failures > before.pool.thread_start_failures) thread_refused_ = after.time;
  if (after.pool.thread_state_failures > before.pool.thread_state_failures) state_unread_ = after.time;
  adjustments_.add(before, after);
}

void Tracker::derive(Sample& sample) const {
  Observation& pool = sample.pool;
  if (pool.own_stacks) sample.stacks = pool.own_stacks->latest;
  sample.weight = rules_.source.period;
  sample.wait = pool.exhausted_for;
  if (!recent_.empty()) {
    const auto heaviest = std::chrono::duration_cast<Duration>(heaviest_sample * rules_.source.period);
    sample.weight = std::min(sample.time - recent_.back().time, heaviest);
    const Sample& before = a_second_before(recent_, sample.time, rules_);
    derive_rates(sample, before);
    sample.refusals = refusals_between(before.pool, pool);
    sample.wait = estimate_wait(sample, recent_.back(), queue_filled_);
  }
  if (pool.cpu_percent) sample.cpu_percent = pool.cpu_percent;
  if (pool.oldest_queued_age) {
    // What an item waited while the process was stopped is not the pool's doing.
    const Duration running_for = sample.time - resumed_;
    pool.oldest_queued_age = sample.wait = std::min(*pool.oldest_queued_age, running_for);
    for (LaneObservation& lane : pool.lanes)
      lane.oldest_queued_age = std::min(lane.oldest_queued_age, running_for);
  }
  if (!pool.workers && sample.stacks && !pool.own_stacks) pool.workers = count_workers(*sample.stacks);

  // Without /proc, blocked workers are reported as running. If they use almost no CPU, they are blocked.
  const double busy_processors = sample.cpu_percent.value_or(100) / 100 * pool.processors.value_or(1);
  if (pool.workers && sample.time - state_unread_ < memory_of_failure &&
      busy_processors < sleepers_use_at_most) {
    pool.workers = {.blocked = pool.workers->active()};
    for (LaneObservation& lane : pool.lanes) lane.workers = {.blocked = lane.workers.active()};
  }
  sample.threads_were_refused = sample.time - thread_refused_ < memory_of_failure;
  sample.symptom = pool.recorded_verdict.value_or(classify(sample, rules_.thresholds));
}

void Tracker::judge() {
  Verdict verdict = vote(recent_, rules_, diagnosis_.verdict);
  // A refusal is counted and not sampled, so it cannot be noise and need not wait for the vote.
  if (!is_unhealthy(verdict) && !recent_.back().refusals.empty()) verdict = recent_.back().symptom;
  // Inferring a maximum has taken longer than a vote does.
  if (verdict == Verdict::starved && recent_.back().pool.max_is_inferred &&
      recent_.back().symptom == Verdict::at_max_threads)
    verdict = Verdict::at_max_threads;
  // If the queue has had items since the first sample, it is too early to call the pool healthy.
  const bool found_a_queue = queue_filled_ == began_ && recent_.back().pool.queued > 0 &&
                             (!recent_.back().pool.oldest_queued_age || work_waits(recent_.back().symptom));
  if (!is_unhealthy(verdict) && found_a_queue && now_ - began_ < rules_.vote_window())
    verdict = Verdict::unknown;
  const Time since =
      verdict == diagnosis_.verdict ? diagnosis_.since : onset(recent_, rules_, verdict, diagnosis_);
  diagnosis_ = explain(recent_, rules_, verdict, since, diagnosis_.culprit);
}

Findings Tracker::findings() const {
  Findings findings{.time = now_,
                    .diagnosis = diagnosis_,
                    .is_settled = has_failed_,
                    .adjustments = adjustments_.adjustments(),
                    .episodes = episodes_.totals(),
                    .pauses = pauses_,
                    .blocked_time = blocked_time_.by_site()};
  if (recent_.empty()) return findings;
  const Sample& last = recent_.back();
  const Sample& before = a_second_before(recent_, last.time, rules_);
  findings.is_settled = now_ - began_ >= rules_.vote_window() - rules_.source.period / 2;
  findings.workers = last.pool.workers;
  findings.cpu_percent = last.cpu_percent;
  findings.completed_per_second = last.completed_per_second;
  const double seconds = in_seconds(time_between(before, last));
  for (std::size_t i = 0; i < std::min(before.pool.lanes.size(), last.pool.lanes.size()) && seconds > 0;
       ++i) {
    const std::uint64_t increase = last.pool.lanes[i].completed - before.pool.lanes[i].completed;
    findings.completed_per_second_by_lane.push_back(static_cast<double>(increase) / seconds);
  }
  return findings;
}

Findings Tracker::findings(Sample fresh) const {
  Findings found = findings();
  if (recent_.empty() || totals_began_again(recent_.back().pool, fresh.pool)) return found;
  derive(fresh);
  found.time = fresh.time;
  found.workers = fresh.pool.workers;
  // The rates of the samples are preferred, since they are taken over a whole second.
  if (found.cpu_percent) fresh.cpu_percent = found.cpu_percent;
  found.cpu_percent = fresh.cpu_percent;
  if (!found.completed_per_second) found.completed_per_second = fresh.completed_per_second;
  if (fits(diagnosis_, fresh)) found.diagnosis.summary = summarize(diagnosis_, fresh, fresh.time);
  return found;
}

Timeline Tracker::timeline() const { return {now_, history_.points(), episodes_.episodes(), changes_}; }

std::optional<Timeline> Tracker::take_news() {
  const std::deque<Point>& points = history_.points();
  const std::deque<Episode>& episodes = episodes_.episodes();
  const auto new_point = std::ranges::upper_bound(points, last_taken_point_, {}, &Point::time);
  const auto new_episode = std::ranges::upper_bound(episodes, last_taken_end_, {}, &Episode::id);
  const bool has_ended_one = new_episode != episodes.end() && !new_episode->ongoing;
  if (new_point == points.end() && untaken_changes_ == 0 && !has_ended_one) return std::nullopt;

  const auto new_change = changes_.end() - static_cast<std::ptrdiff_t>(std::exchange(untaken_changes_, 0));
  Timeline news{now_, {new_point, points.end()}, {new_episode, episodes.end()}, {new_change, changes_.end()}};
  if (!points.empty()) last_taken_point_ = points.back().time;
  for (const Episode& episode : news.episodes) {
    if (!episode.ongoing) last_taken_end_ = episode.id;
  }
  return news;
}

}  // namespace poolwatch::diagnosis
