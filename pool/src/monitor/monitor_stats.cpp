// Monitor::read: the scheduler's counters and the monitor's last look, as Stats.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "monitor/monitor.hpp"

namespace poolwatch::detail {
namespace {

/// How many of a lane's workers are sampled for the lane's origin and wait channel.
constexpr std::size_t workers_sampled_per_lane = 5;

/// The workers that are in one lane's items.
struct LaneWorkers {
  std::vector<const Worker*> blocked;
  std::vector<const Worker*> running;
};

template <class Ask>
std::string most_common_value(const std::vector<const Worker*>& workers, Ask ask) {
  std::map<std::string, int> votes;
  const std::size_t asked = std::min(workers.size(), workers_sampled_per_lane);
  for (std::size_t turn = 0; turn < asked; ++turn) ++votes[ask(*workers[turn * workers.size() / asked])];
  votes.erase("");
  const auto winner = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  return winner == votes.end() ? std::string() : winner->first;
}

LaneStats read_lane(const LaneState& lane) {
  const std::int64_t waiting = lane.waiting_work();
  return {
      .name = lane.id.name,
      .origin = describe(lane.id.origin),
      .queued = waiting + lane.continuations.totals().length(),
      .max_concurrency = lane.slots.max_concurrency.load(),
      .limit = lane.slots.limit(),
      .held_by_limit = waiting > 0 && !lane.slots.has_room(),
      .submitted = lane.new_work.totals().joined,
      .queue_wait = lane.queue_wait.read(),
      .run_time = lane.run_time.read(),
      .is_limit_shared = lane.slots.is_shared() && lane.slots.limit() != lane.slots.max_concurrency.load()};
}

void add_counters(const Worker& worker, std::vector<LaneStats>& lanes) {
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const LaneCounters& counters = worker.lanes[index];
    lanes[index].started += counters.started.read();
    lanes[index].completed += counters.completed.read();
    lanes[index].queued +=
        static_cast<std::int64_t>(counters.children_pushed.read() - counters.children_taken.read());
  }
}

/// Waits shorter than a tick are over before they are marked, so the last look at the same lane counts too.
bool is_blocked(const Worker& worker, Activity activity, const WorkerWatch::WorkerSample& last) {
  if (worker.wait.load() != Wait::none) return true;
  return last.is_asleep && last.activity.lane == activity.lane && last.activity != activity;
}

void add_totals(Stats& stats, LaneStats& lane, const LaneWorkers& lane_workers) {
  lane.running = static_cast<int>(lane_workers.running.size());
  lane.blocked = static_cast<int>(lane_workers.blocked.size());
  lane.queued = std::max<std::int64_t>(lane.queued, 0);
  if (lane.queued == 0) lane.oldest_queued_age = {};
  lane.waits_in = most_common_value(
      lane_workers.blocked, [](const Worker& worker) { return os::wait_channel(worker.thread_id.load()); });
  if (lane.origin.empty()) {
    lane.origin =
        most_common_value(lane_workers.blocked.empty() ? lane_workers.running : lane_workers.blocked,
                          [](const Worker& worker) { return describe(worker.origin.load()); });
  }
  stats.running += lane.running;
  stats.blocked += lane.blocked;
  stats.queued += lane.queued;
  stats.completed += lane.completed;
  stats.oldest_queued_age = std::max(stats.oldest_queued_age, lane.oldest_queued_age);
}

}  // namespace

void Monitor::read(Stats& stats) const {
  const Crew& crew = scheduler_.crew;
  for (const LaneState* lane : scheduler_.lanes.all()) stats.lanes.push_back(read_lane(*lane));

  std::unique_lock lock(mutex_);
  const auto now = Clock::now();
  for (std::size_t index = 0; index < std::min(lanes_.size(), stats.lanes.size()); ++index) {
    const LaneState& state = scheduler_.lanes[index];
    LaneStats& lane = stats.lanes[index];
    lane.cpu_time = lanes_[index].cpu_time;
    lane.blocked_time = lanes_[index].blocked_time;
    lane.oldest_queued_age = std::max(ages_[index].new_work.age(now, state.new_work.totals()),
                                      ages_[index].continuations.age(now, state.continuations.totals()));
  }
  stats.adjustments = adjustments_;
  stats.thread_state_failures = watch_.state_failures();
  std::vector samples(watch_.samples().begin(), watch_.samples().end());
  lock.unlock();

  const auto workers = crew.workers();
  samples.resize(workers.size());
  std::vector<LaneWorkers> lane_workers(stats.lanes.size());
  for (const Worker* worker : workers) {
    add_counters(*worker, stats.lanes);
    const Activity activity = worker->activity.load();
    if (activity.lane >= stats.lanes.size()) continue;  // A lane made during this reading.
    const WorkerWatch::WorkerSample& last = samples[worker->index];
    if (last.oldest_child_since) {
      auto& age = stats.lanes[activity.lane].oldest_queued_age;
      age = std::max(age, now - *last.oldest_child_since);
    }
    if (!activity.is_in_item) continue;
    LaneWorkers& lane = lane_workers[activity.lane];
    (is_blocked(*worker, activity, last) ? lane.blocked : lane.running).push_back(worker);
  }
  for (std::size_t index = 0; index < stats.lanes.size(); ++index) {
    add_totals(stats, stats.lanes[index], lane_workers[index]);
  }

  stats.min_threads = crew.min_threads();
  stats.max_threads = crew.max_threads();
  stats.goal = crew.goal();
  stats.available = std::max(stats.max_threads - crew.active(), 0);
  stats.reserved = crew.reserved();
  stats.threads = std::max(crew.threads(), stats.running + stats.blocked);
  stats.idle = stats.threads - stats.running - stats.blocked;
  stats.thread_start_failures += crew.start_failures();
  stats.unobserved_exceptions = scheduler_.events->unobserved_exceptions();
}

}  // namespace poolwatch::detail
