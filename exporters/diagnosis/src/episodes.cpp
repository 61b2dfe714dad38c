#include "diagnosis/episodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

#include "advice.hpp"
#include "diagnosis/phrases.hpp"
#include "summary.hpp"
#include "symptom.hpp"
#include "text/duration.hpp"
#include "vote.hpp"

namespace poolwatch::diagnosis {
namespace {

void raise_peaks(Peaks& peaks, const Sample& sample) {
  peaks.threads = std::max(peaks.threads, sample.pool.threads);
  if (sample.pool.workers) peaks.blocked = std::max(peaks.blocked.value_or(0), sample.pool.workers->blocked);
  peaks.queued = std::max(peaks.queued, sample.pool.queued);
  peaks.oldest_queued_age = std::max(peaks.oldest_queued_age, sample.pool.oldest_queued_age);
  peaks.cpu_percent = std::max(peaks.cpu_percent, sample.cpu_percent);
}

/// Only a few are kept, since an open episode is written to the recording every second.
template <class Item>
std::vector<Item> foremost(const std::vector<Item>& items, const auto& rank) {
  constexpr std::size_t most = 5;
  std::vector<Item> kept(std::min(items.size(), most));
  std::ranges::partial_sort_copy(items, kept, std::greater(), rank, rank);
  return kept;
}

Circumstances circumstances_of(const Observation& pool) {
  const auto by_load = [](const RouteObservation& route) {
    return std::tuple(route.piles_up, route.active, route.finished_per_second);
  };
  Circumstances found{pool.gc, foremost(pool.routes, by_load),
                      foremost(pool.resources, &ResourceObservation::waiters)};
  std::erase_if(found.resources, [](const ResourceObservation& resource) { return resource.waiters == 0; });
  return found;
}

}  // namespace

void EpisodeLog::add(const Samples& recent, const Rules& rules, Point point) {
  const Sample& sample = recent.back();
  if (is_open() && is_over(sample.time, point.verdict, rules)) close(episodes_.back());
  point.verdict = sample.symptom;
  if (!is_open() && is_unhealthy(sample.symptom)) open(sample);
  if (is_open()) raise_peaks(progress_.peaks, sample);
  if (is_unhealthy(sample.symptom)) extend(episodes_.back(), recent, rules);
  if (is_open()) keep_point(episodes_.back(), point);

  last_points_.push_back(point);
  if (last_points_.size() > points_before) last_points_.pop_front();
}

void EpisodeLog::interrupt() {
  if (is_open()) {
    Episode& episode = episodes_.back();
    episode.cut_off = last_points_.back().time == episode.end;
    close(episode);
  }
  last_points_.clear();
}

void EpisodeLog::shift(std::chrono::seconds step) {
  for (Point& point : last_points_) point.time += step;
  for (Episode& episode : episodes_) {
    episode.start += step;
    episode.end += step;
    episode.diagnosis.since = episode.start;
    for (Point& point : episode.points) point.time += step;
  }
}

bool EpisodeLog::is_over(Time now, Verdict verdict, const Rules& rules) const {
  const Duration period = rules.source.period;
  if (now - episodes_.back().end <= std::max<Duration>(calm, 5 * period / 2)) return false;
  // No episode spans a time when the process was stopped.
  const bool was_stopped = now - last_points_.back().time - period >= shortest_pause;
  return was_stopped || !is_unhealthy(verdict);
}

void EpisodeLog::open(const Sample& sample) {
  Episode episode{.id = 1, .start = sample.time - (work_waits(sample.symptom) ? sample.wait : Duration())};
  if (!episodes_.empty()) {
    episode.id += episodes_.back().id;
    episode.start = std::max(episode.start, episodes_.back().end);
  }
  if (next_id_) episode.id = next_id_();
  episode.end = episode.start;
  episode.points.assign(last_points_.begin(), last_points_.end());
  progress_ = {.first_point_during = episode.points.size()};
  episodes_.push_back(std::move(episode));
  if (episodes_.size() > capacity) episodes_.pop_front();
}

void EpisodeLog::extend(Episode& episode, const Samples& recent, const Rules& rules) {
  const Sample& sample = recent.back();
  const Verdict symptom = sample.symptom;
  totals_.time[symptom] += sample.time - std::exchange(episode.end, sample.time);
  episode.peaks = progress_.peaks;

  progress_.votes[symptom] += sample.weight;
  Moment& worst = progress_.worst[symptom];
  if (const Rank rank = rank_of(sample); rank >= worst.rank || symptom == Verdict::stuck) {
    worst.rank = rank;
    worst.stacks = sample.stacks;
    worst.circumstances = circumstances_of(sample.pool);
    worst.diagnosis = explain(recent, rules, symptom, episode.start, worst.diagnosis.culprit);
    worst.description = describe(worst.diagnosis, sample);
  }
  const Moment& shown = progress_.worst[commonest(progress_.votes, is_unhealthy)];
  episode.stacks = shown.stacks;
  episode.circumstances = shown.circumstances;
  episode.diagnosis = shown.diagnosis;
  episode.diagnosis.since = episode.start;
  episode.diagnosis.summary =
      headline(shown.diagnosis.verdict, episode.end - episode.start) + ". At its worst: " + shown.description;
  tally_largest_group(sample);
  episode.diagnosis.summary += other_cause(shown, episode.end - episode.start);
  // Prometheus counters never decrease, so an episode stays under the verdict that it was first counted with.
  // The first few samples are too few to choose it.
  if (episode.end - episode.start >= calm) count_once(episode);
}

EpisodeLog::Rank EpisodeLog::rank_of(const Sample& sample) {
  const Observation& pool = sample.pool;
  if (sample.symptom == Verdict::gc_paused && pool.gc) return {true, pool.gc->pause_percent.value_or(0)};
  const bool has_stacks = sample.stacks != nullptr;
  // An estimated wait peaks in any second in which few items happen to end, however short the queue.
  if (pool.oldest_queued_age || !pool.queued) return {has_stacks, in_seconds(sample.wait)};
  return {has_stacks, static_cast<double>(*pool.queued + pool.workers.value_or(WorkerStates()).blocked)};
}

void EpisodeLog::tally_largest_group(const Sample& sample) {
  constexpr std::size_t most_sites = 100;
  if (!sample.stacks || !work_waits(sample.symptom)) return;
  const auto group = std::ranges::find_if(sample.stacks->groups, is_blocked_work);
  if (group == sample.stacks->groups.end() || !group->site) return;
  if (progress_.led_for.size() < most_sites || progress_.led_for.contains(*group->site))
    progress_.led_for[*group->site] += sample.weight;
}

std::string EpisodeLog::other_cause(const Moment& shown, Duration length) const {
  const Duration least = std::max<Duration>(length / 4, std::chrono::seconds(5));
  for (const auto& [site, time] : progress_.led_for) {
    if (time >= least && shown.description.find(phrase(site)) == std::string::npos)
      return fmt::format(" For {} of it, most were blocked in {}.", text::spoken(time), phrase(site));
  }
  return "";
}

void EpisodeLog::keep_point(Episode& episode, const Point& point) {
  if (progress_.samples++ % progress_.stride != 0) return;
  std::vector<Point>& points = episode.points;
  const std::size_t first = progress_.first_point_during;
  if (points.size() - first == max_points_during) {
    for (std::size_t i = 0; i < max_points_during / 2; ++i) points[first + i] = points[first + 2 * i];
    points.resize(first + max_points_during / 2);
    progress_.stride *= 2;
  }
  points.push_back(point);
}

void EpisodeLog::close(Episode& episode) {
  episode.ongoing = false;
  count_once(episode);
  // However much was thinned, the recovery is shown in full.
  const auto is_recovery = [&](const Point& point) {
    return point.time > episode.end && point.time >= last_points_.front().time;
  };
  std::erase_if(episode.points, is_recovery);
  std::ranges::copy_if(last_points_, std::back_inserter(episode.points), is_recovery);
  episode.points.shrink_to_fit();
}

void EpisodeLog::count_once(const Episode& episode) {
  if (!std::exchange(progress_.is_counted, true)) ++totals_.count[episode.diagnosis.verdict];
}

}  // namespace poolwatch::diagnosis
