#include "symptom.hpp"

#include <algorithm>
#include <limits>

namespace poolwatch::diagnosis {
namespace {

/// From here on the processors count as full: waits for them grow quickly well below 100%.
constexpr double busy_cpu_percent = 70;
constexpr double full_cpu_percent = 90;
/// At or below this use of the CPU, the workers that hold up a queue cannot be computing.
constexpr double idle_cpu_percent = 15;
/// With this many runnable workers for each blocked one, the blocking is too little to be the cause.
constexpr int runnable_per_blocked = 4;
/// A handler that ends this soon after its deadline was only slow.
constexpr std::chrono::milliseconds overdue_grace{500};
/// Longer than any lock or connection is held in passing.
constexpr std::chrono::seconds long_hold{1};

/// As many runnable workers as a pool aims for when nothing blocks.
int full_strength(const Observation& pool) {
  constexpr int unknown = std::numeric_limits<int>::max();
  return std::min(pool.processors.value_or(unknown), pool.min_threads.value_or(unknown));
}

bool workers_are_runnable(const Sample& sample, WorkerStates workers) {
  const Observation& pool = sample.pool;
  if (runnable_per_blocked * workers.blocked <= workers.running) return true;
  // This kind of pool has replaced its blocked workers, so they do not count.
  if (pool.growth == Growth::at_once &&
      (workers.running >= full_strength(pool) || sample.cpu_percent >= full_cpu_percent)) {
    return true;
  }
  // Of many sleeping workers a few are always runnable as they wake, so the CPU must be busy too.
  return pool.processors && workers.running >= *pool.processors && sample.cpu_percent >= busy_cpu_percent;
}

bool has_all_its_threads(const Observation& pool) {
  if (!pool.max_threads) return false;
  const int active = pool.workers.value_or(WorkerStates()).active();
  // Hill climbing keeps parking some threads and waking them again, also while the pool is at its maximum.
  const bool has_parked_some = pool.growth == Growth::slowly && pool.threads >= pool.max_threads &&
                               active + pool.queued.value_or(0) >= *pool.max_threads;
  return active >= *pool.max_threads || has_parked_some;
}

bool is_gc_paused(const Observation& pool, const Thresholds& thresholds) {
  constexpr double half_of_the_time = 50;
  constexpr double quarter_of_the_time = 25;
  if (!pool.gc) return false;
  // Many short pauses only cost throughput, as any other work does, until they take most of the time.
  const bool has_long_pause = pool.gc->longest_pause > thresholds.wait;
  return pool.gc->pause_percent >= (has_long_pause ? quarter_of_the_time : half_of_the_time);
}

bool has_blocked_work(const Sample& sample) {
  if (!sample.pool.own_stacks || !sample.stacks)
    return sample.pool.workers && sample.pool.workers->blocked > 0;
  return std::ranges::any_of(sample.stacks->groups, [&](const StackGroup& group) {
    return is_blocked_work(group) && !is_lasting_background_wait(group);
  });
}

Verdict when_nothing_waits(const Sample& sample, const Thresholds& thresholds) {
  const Observation& pool = sample.pool;
  const auto never_ends = [&](const StackGroup& group) {
    return is_stuck(group, *sample.stacks, thresholds);
  };
  if (std::ranges::any_of(pool.lanes, is_overdue)) return Verdict::stuck;
  if (sample.stacks &&
      (!sample.stacks->deadlocks.empty() || std::ranges::any_of(sample.stacks->groups, never_ends))) {
    return Verdict::stuck;
  }
  if (!sample.refusals.empty()) return Verdict::lane_limited;
  const bool has_grown = pool.growth != Growth::never && pool.threads > full_strength(pool);
  return has_grown && has_blocked_work(sample) ? Verdict::compensating : Verdict::healthy;
}

/// Work waits, and no worker is seen to hold it up.
Verdict by_cpu_alone(const Sample& sample) {
  if (sample.threads_were_refused) return Verdict::starved;
  // With no queue to see, it is the runtime that has said that work waits, and it says so only of starvation.
  if (!sample.cpu_percent) return sample.pool.queued ? Verdict::unknown : Verdict::starved;
  if (*sample.cpu_percent >= busy_cpu_percent) return Verdict::cpu_saturated;
  // Workers that are known not to be blocked are not starved, however idle the processors.
  if (*sample.cpu_percent > idle_cpu_percent || sample.pool.workers) return Verdict::unknown;
  const Observation& pool = sample.pool;
  return pool.max_threads && pool.threads >= pool.max_threads ? Verdict::at_max_threads : Verdict::starved;
}

}  // namespace

bool is_held(const LaneObservation& lane, const Observation& pool) {
  if (lane.limit == 0) return false;
  // A limit that is raised releases the lane for a moment, until new workers fill the room.
  if (pool.growth == Growth::at_once) return lane.held_by_limit || lane.workers.blocked > 0;
  // The limit also counts items that it let through to the shared queue, where they wait for a worker.
  const bool is_at_goal = pool.goal && pool.workers && pool.workers->active() >= *pool.goal;
  return lane.held_by_limit && (!is_at_goal || lane.workers.active() >= lane.limit);
}

const Refusals* find_refusals(const Sample& sample, std::string_view lane) {
  const auto found = std::ranges::find(sample.refusals, lane, &Refusals::lane);
  return found == sample.refusals.end() ? nullptr : &*found;
}

bool is_limited(const LaneObservation& lane, const Sample& sample) {
  return lane.limit > 0 || find_refusals(sample, lane.name) != nullptr;
}

bool is_at_maximum(const LaneObservation& lane, const Observation& pool) {
  const bool is_kept_from_reserve = &lane != &pool.lanes.front() && lane.workers.active() > 0;
  const int active = pool.workers.value_or(WorkerStates()).active();
  return pool.max_threads && active >= *pool.max_threads - (is_kept_from_reserve ? pool.reserved : 0);
}

bool is_overdue(const LaneObservation& lane) { return lane.overdue_for > overdue_grace; }

bool is_stuck(const StackGroup& group, const Stacks& stacks, const Thresholds& thresholds) {
  const auto has_group = [&](const std::vector<Place>& cycle) {
    return std::ranges::find(cycle, Place{group.lane, group.site}) != cycle.end();
  };
  const bool holds_somebody_up = group.work == Work::awaited && !group.is_dedicated;
  return group.waits_for && ((holds_somebody_up && group.blocked_for >= thresholds.stuck) ||
                             std::ranges::any_of(stacks.deadlocks, has_group));
}

bool tells_nothing(const Observation& pool, const Thresholds& thresholds) {
  return !pool.queued && !pool.workers && pool.exhausted_for == Duration() && !is_gc_paused(pool, thresholds);
}

bool is_blocked_work(const StackGroup& group) {
  return group.waits_for && !group.is_dedicated && group.work != Work::listener;
}

bool is_lasting_background_wait(const StackGroup& group) {
  constexpr std::chrono::seconds longest_passing_wait{10};
  return is_blocked_work(group) && group.work == Work::background &&
         group.blocked_for >= longest_passing_wait;
}

bool is_lasting_convoy(const StackGroup& group) {
  return !group.is_dedicated && group.is_convoy && group.waits_for && group.waits_for->holder &&
         group.blocked_for >= long_hold;
}

bool is_stalled(const ResourceObservation& resource) {
  return resource.kind != WaitKind::lock && resource.full_for >= long_hold;
}

Verdict classify(const Sample& sample, const Thresholds& thresholds) {
  const Observation& pool = sample.pool;
  if (is_gc_paused(pool, thresholds)) return Verdict::gc_paused;
  if (pool.queued == 0 || sample.wait <= thresholds.wait) return when_nothing_waits(sample, thresholds);

  const auto some_waiting_lane = [&](auto test) {
    return std::ranges::any_of(pool.lanes, [&](const LaneObservation& lane) {
      return lane.queued > 0 && lane.oldest_queued_age > thresholds.wait && test(lane);
    });
  };
  const bool only_limits_hold = some_waiting_lane([&](auto& lane) { return is_held(lane, pool); }) &&
                                !some_waiting_lane([&](auto& lane) { return !is_held(lane, pool); });
  const auto fills_processors = [&](const LaneObservation& lane) {
    return lane.workers.running >= pool.processors.value_or(1) && lane.workers.running > lane.workers.blocked;
  };
  const WorkerStates workers = pool.workers.value_or(WorkerStates());

  if (!only_limits_hold && workers.active() == 0) return by_cpu_alone(sample);
  if (only_limits_hold ? some_waiting_lane(fills_processors) : workers_are_runnable(sample, workers)) {
    return Verdict::cpu_saturated;
  }
  if (has_all_its_threads(pool) || some_waiting_lane([&](auto& lane) { return is_at_maximum(lane, pool); })) {
    return Verdict::at_max_threads;
  }
  if (only_limits_hold && !sample.threads_were_refused) return Verdict::lane_limited;
  // Some threads of a fixed pool are not in the jobs that are watched, and what they do is not known.
  return pool.growth == Growth::never ? Verdict::unknown : Verdict::starved;
}

}  // namespace poolwatch::diagnosis
