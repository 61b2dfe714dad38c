#include "formats/catalog.hpp"
#include "poolwatch/action_block.hpp"

namespace poolwatch::exporters {
namespace {

Readings adjustments_by_reason(const Stats& pool) {
  Readings readings;
  for (const auto& [reason, count] : pool.adjustments) readings.emplace_back(to_string(reason), count);
  return readings;
}

Readings current_verdict(const Snapshot& now) {
  Readings readings;
  for (const Verdict verdict : all_verdicts) {
    readings.emplace_back(to_string(verdict), verdict == now.findings.diagnosis.verdict);
  }
  return readings;
}

Readings current_culprit(const Snapshot& now) {
  const auto& culprit = now.findings.diagnosis.culprit;
  Readings readings;
  for (const LaneStats& lane : now.pool.lanes)
    readings.emplace_back(lane.name, culprit && culprit->lane == lane.name);
  return readings;
}

Readings by_unhealthy_verdict(const auto& totals) {
  Readings readings;
  for (const Verdict verdict : all_verdicts) {
    if (is_unhealthy(verdict)) readings.emplace_back(to_string(verdict), totals[verdict]);
  }
  return readings;
}

constexpr Metric<Stats> pool_metrics[]{
    {always, "poolwatch_pool_info", gauge, "The pool's policy.",
     [](auto& pool) {
       return Readings{{to_string(pool.policy), 1}};
     },
     "policy"},
    {always, "poolwatch_threads", gauge, "Workers that exist.",
     [](auto& pool) { return only(pool.threads); }},
    {always, "poolwatch_workers", gauge, "Workers by state.",
     [](auto& pool) {
       return Readings{{"running", pool.running}, {"blocked", pool.blocked}, {"idle", pool.idle}};
     },
     "state"},
    {always, "poolwatch_busy_threads", gauge, "Workers that are running or blocked.",
     [](auto& pool) { return only(pool.running + pool.blocked); }},
    {always, "poolwatch_available_threads", gauge, "The maximum less the active workers.",
     [](auto& pool) { return only(pool.available); }},
    {always, "poolwatch_min_threads", gauge, "Workers that start without delay.",
     [](auto& pool) { return only(pool.min_threads); }},
    {always, "poolwatch_max_threads", gauge, "The most workers that may be active.",
     [](auto& pool) { return only(pool.max_threads); }},
    {always, "poolwatch_goal_threads", gauge, "Workers that the policy lets be active now.",
     [](auto& pool) { return only(pool.goal); }},
    {always, "poolwatch_dedicated_threads", gauge, "Threads of long-running work, outside the pool's counts.",
     [](auto& pool) { return only(pool.dedicated_threads); }},
    {always, "poolwatch_processors", gauge, "The processor count that the pool works with.",
     [](auto& pool) { return only(pool.processor_count); }},
    {always, "poolwatch_queue_length", gauge, "Work items that wait.",
     [](auto& pool) { return only(pool.queued); }},
    {always, "poolwatch_oldest_queued_age_seconds", gauge, "How long the oldest queued item has waited.",
     [](auto& pool) { return only(pool.oldest_queued_age); }},
    {always, "poolwatch_completed_items_total", counter, "Work items that have run.",
     [](auto& pool) { return only(pool.completed); }},
    {always, "poolwatch_adjustments_total", counter, "Changes of the goal.", adjustments_by_reason, "reason"},
    {always, "poolwatch_unobserved_exceptions_total", counter, "Exceptions of tasks that nobody asked for.",
     [](auto& pool) { return only(pool.unobserved_exceptions); }},
    {always, "poolwatch_thread_start_failures_total", counter, "Threads that the system refused to start.",
     [](auto& pool) { return only(pool.thread_start_failures); }},
    {always, "poolwatch_thread_state_failures_total", counter, "Readings of a thread's state that failed.",
     [](auto& pool) { return only(pool.thread_state_failures); }},
};

constexpr Metric<Snapshot> diagnosis_metrics[]{
    {always, "poolwatch_verdict", gauge, "1 for the current verdict, 0 for the others.", current_verdict,
     "verdict"},
    {always, "poolwatch_culprit", gauge, "1 for the lane to blame, 0 for the others.", current_culprit,
     "lane"},
    {always, "poolwatch_episodes_total", counter, "Spells in which work waited.",
     [](auto& now) { return by_unhealthy_verdict(now.findings.episodes.count); }, "verdict"},
    {always, "poolwatch_episode_seconds_total", counter, "Time spent in spells in which work waited.",
     [](auto& now) { return by_unhealthy_verdict(now.findings.episodes.time); }, "verdict"},
    {always, "poolwatch_pauses_total", counter, "Times that the whole process stood still.",
     [](auto& now) { return only(now.findings.pauses); }},
};

constexpr Metric<LaneStats> lane_metrics[]{
    {always, "poolwatch_lane_queue_length", gauge, "The lane's items that wait.",
     [](auto& lane) { return only(lane.queued); }},
    {always, "poolwatch_lane_oldest_queued_age_seconds", gauge, "How long the lane's oldest item has waited.",
     [](auto& lane) { return only(lane.oldest_queued_age); }},
    {always, "poolwatch_lane_workers", gauge, "Workers in the lane's items, by state.",
     [](auto& lane) {
       return Readings{{"running", lane.running}, {"blocked", lane.blocked}};
     },
     "state"},
    {always, "poolwatch_lane_limit", gauge, "The lane's limit, set or discovered; 0 for none.",
     [](auto& lane) { return only(lane.limit); }},
    {always, "poolwatch_lane_completed_items_total", counter, "The lane's items that have run.",
     [](auto& lane) { return only(lane.completed); }},
    {always, "poolwatch_lane_cpu_seconds_total", counter, "CPU time of the lane's items, sampled.",
     [](auto& lane) { return only(lane.cpu_time); }},
    {always, "poolwatch_lane_blocked_seconds_total", counter,
     "Time that workers were blocked in the lane, sampled.",
     [](auto& lane) { return only(lane.blocked_time); }},
};

constexpr HistogramMetric lane_queue_wait{always, "poolwatch_lane_queue_wait_seconds",
                                          "From an item's submission to its start.", Histogram::bounds};
constexpr HistogramMetric lane_run_time{always, "poolwatch_lane_run_seconds",
                                        "From an item's start to its finish.", Histogram::bounds};

constexpr Metric<BlockStats> block_metrics[]{
    {always, "poolwatch_block_queue_length", gauge, "Messages that wait, descendants included.",
     [](auto& block) { return only(block.queued); }},
    {always, "poolwatch_block_running_messages", gauge, "Messages in progress.",
     [](auto& block) { return only(block.running); }},
    {always, "poolwatch_block_waiting_senders", gauge, "Senders that wait for room.",
     [](auto& block) { return only(block.waiting_senders); }},
    {always, "poolwatch_block_max_parallelism", gauge, "The most messages that may be in progress.",
     [](auto& block) { return only(block.max_parallelism); }},
    {always, "poolwatch_block_capacity", gauge, "The block's capacity; 0 for none.",
     [](auto& block) { return only(block.capacity); }},
    {always, "poolwatch_block_messages_total", counter, "Messages by what became of them.",
     [](auto& block) {
       return Readings{{"completed", block.completed},
                       {"failed", block.failed},
                       {"discarded", block.discarded},
                       {"refused", block.refused}};
     },
     "outcome"},
};

}  // namespace

void add_pool_metrics(Families& families, const Snapshot& snapshot) {
  const Labels pool_labels{{"pool", snapshot.pool.name}};
  families.add(pool_metrics, snapshot.pool, pool_labels);
  families.add(diagnosis_metrics, snapshot, pool_labels);
  for (const LaneStats& lane : snapshot.pool.lanes) {
    const Labels labels{pool_labels.front(), {"lane", lane.name}};
    families.add(lane_metrics, lane, labels);
    // The histograms are four fifths of a lane's series, so an unused lane goes without.
    if (lane.submitted == 0) continue;
    families.add(lane_queue_wait, lane.queue_wait, labels);
    families.add(lane_run_time, lane.run_time, labels);
  }
}

void add_block_metrics(Families& families, const BlockStats& block) {
  families.add(block_metrics, block, {{"block", block.name}});
}

}  // namespace poolwatch::exporters
