#include "diagnosis/verdict.hpp"

#include <algorithm>

#include "explanation.hpp"

namespace poolwatch::exporters {
namespace {

constexpr int votes_to_enter = samples_in_vote / 2 + 1;
constexpr int votes_to_stay = samples_in_vote / 5;
constexpr double busy_cpu_percent = 70;

int active_workers(const auto& pool_or_lane) { return pool_or_lane.running + pool_or_lane.blocked; }

/// As many runnable workers as the policy aims for when nothing blocks.
int full_strength(const Stats& pool) { return std::min(pool.processor_count, pool.min_threads); }

bool workers_are_runnable(const Sample& sample) {
  const Stats& pool = sample.pool;
  if (4 * pool.blocked <= pool.running) return true;
  // Here blocked workers have been replaced, so they do not count.
  if (pool.policy == Policy::adaptive && pool.running >= full_strength(pool)) return true;
  // Among many sleepers a few are always waking, which alone is no proof.
  return pool.running >= pool.processor_count && sample.cpu_percent >= busy_cpu_percent;
}

bool may_grow_for(const LaneStats& lane, const Stats& pool) {
  const bool is_kept_from_reserve = &lane != &pool.lanes.front() && active_workers(lane) > 0;
  return active_workers(pool) < pool.max_threads - (is_kept_from_reserve ? pool.reserved : 0);
}

Verdict vote(Samples recent, Verdict previous) {
  ByVerdict<int> votes;
  for (const Sample& sample : recent) ++votes[sample.symptom];
  const auto waiting = std::ranges::count_if(recent, is_unhealthy, &Sample::symptom);

  // First whether work waits, then why: a spell whose symptom wavers is one spell all the same.
  if (waiting >= (is_unhealthy(previous) ? votes_to_stay : votes_to_enter)) {
    const bool previous_holds = is_unhealthy(previous) && 3L * votes[previous] >= waiting;
    return previous_holds ? previous : commonest_trouble(votes);
  }
  if (previous == Verdict::compensating) {
    return votes[previous] > 0 && votes[previous] + waiting >= votes_to_stay ? previous : Verdict::healthy;
  }
  return votes[Verdict::compensating] >= votes_to_enter ? Verdict::compensating : Verdict::healthy;
}

/// The vote comes late; the first sample with the symptom knows better.
Time onset(Samples recent, Verdict verdict, const Diagnosis& previous) {
  const auto first = std::ranges::find(recent, verdict, &Sample::symptom);
  if (first == recent.end()) return recent.back().time;
  const bool wait_began = is_unhealthy(verdict) && !is_unhealthy(previous.verdict);
  return std::max(first->time - (wait_began ? first->pool.oldest_queued_age : Duration()), previous.since);
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr ByVerdict<std::string_view> names{
      {"healthy", "compensating", "starved", "lane_limited", "at_max_threads", "cpu_saturated"}};
  return names[verdict];
}

Verdict commonest_trouble(const ByVerdict<int>& votes) {
  return std::ranges::max(all_verdicts, {}, [&](Verdict one) { return is_unhealthy(one) ? votes[one] : -1; });
}

bool is_held(const LaneStats& lane, const Stats& pool) {
  // A probe that raises the limit releases the lane for a moment, until new workers fill the room.
  if (pool.policy == Policy::adaptive) return lane.held_by_limit || (lane.limit > 0 && lane.blocked > 0);
  // The limit also counts items that it let through to the shared queue, where they wait for a worker.
  const bool lacks_workers = active_workers(pool) >= pool.goal && active_workers(lane) < lane.limit;
  return lane.held_by_limit && !lacks_workers;
}

Verdict classify(const Sample& sample, Duration wait_threshold) {
  const Stats& pool = sample.pool;
  const auto waits = [&](const auto& queue) {
    return queue.queued > 0 && queue.oldest_queued_age > wait_threshold;
  };
  if (!waits(pool)) {
    return pool.blocked > 0 && pool.threads > full_strength(pool) ? Verdict::compensating : Verdict::healthy;
  }

  const auto some_waiting_lane = [&](auto test) {
    return std::ranges::any_of(pool.lanes, [&](const LaneStats& lane) { return waits(lane) && test(lane); });
  };
  const bool only_limits_hold = some_waiting_lane([&](auto& lane) { return is_held(lane, pool); }) &&
                                !some_waiting_lane([&](auto& lane) { return !is_held(lane, pool); });
  const auto fills_processors = [&](const LaneStats& lane) {
    return lane.running >= pool.processor_count && lane.running > lane.blocked;
  };

  if (only_limits_hold ? some_waiting_lane(fills_processors) : workers_are_runnable(sample)) {
    return Verdict::cpu_saturated;
  }
  if (active_workers(pool) >= pool.max_threads ||
      some_waiting_lane([&](auto& lane) { return !may_grow_for(lane, pool); })) {
    return Verdict::at_max_threads;
  }
  return only_limits_hold ? Verdict::lane_limited : Verdict::starved;
}

Diagnosis diagnose(Samples recent, const Diagnosis& previous) {
  const Verdict verdict = vote(recent, previous.verdict);
  const Time since = verdict == previous.verdict ? previous.since : onset(recent, verdict, previous);
  return explain(recent, verdict, since, previous.culprit);
}

}  // namespace poolwatch::exporters
