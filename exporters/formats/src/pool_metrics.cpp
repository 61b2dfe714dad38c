#include <map>

#include "diagnosis/phrases.hpp"
#include "formats/catalog.hpp"

namespace poolwatch::formats {
namespace {

Readings adjustments_by_reason(const Observation& pool) {
  Readings readings;
  for (const auto& [reason, count] : pool.adjustments) readings.emplace_back(reason, count);
  return readings;
}

Readings current_verdict(const Snapshot& now) {
  Readings readings;
  for (const Verdict verdict : all_verdicts) {
    const bool holds = verdict == now.findings.diagnosis.verdict;
    if (holds || verdict != Verdict::unknown) readings.emplace_back(to_string(verdict), holds);
  }
  return readings;
}

Readings current_culprit(const Snapshot& now) {
  const auto& culprit = now.findings.diagnosis.culprit;
  Readings readings;
  if (!now.pool) return readings;
  for (const LaneObservation& lane : now.pool->lanes) {
    readings.emplace_back(lane.name, culprit && culprit->lane == lane.name);
  }
  return readings;
}

Readings workers_by_state(const Observation& pool) {
  if (!pool.workers) return {};
  Readings readings{{"running", pool.workers->running}, {"blocked", pool.workers->blocked}};
  if (const auto idle = idle_workers(pool.threads, pool.workers)) readings.emplace_back("idle", *idle);
  return readings;
}

Readings by_unhealthy_verdict(const auto& totals) {
  Readings readings;
  for (const Verdict verdict : all_verdicts) {
    if (is_unhealthy(verdict)) readings.emplace_back(to_string(verdict), totals[verdict]);
  }
  return readings;
}

constexpr Metric<Observation> pool_metrics[]{
    {always, "poolwatch_pool_info", gauge, "The pool's policy.",
     [](auto& pool) {
       return pool.policy.empty() ? Readings() : Readings{{pool.policy, 1}};
     },
     "policy"},
    {always, "poolwatch_threads", gauge, "Workers that exist.",
     [](auto& pool) { return only(pool.threads); }},
    {always, "poolwatch_workers", gauge, "Workers by state.", workers_by_state, "state"},
    {always, "poolwatch_busy_threads", gauge, "Workers that are running or blocked.",
     [](auto& pool) { return pool.workers ? only(pool.workers->active()) : Readings(); }},
    {always, "poolwatch_available_threads", gauge, "The maximum less the active workers.",
     [](auto& pool) { return only(pool.available); }},
    {always, "poolwatch_min_threads", gauge, "Workers that start without delay.",
     [](auto& pool) { return only(pool.min_threads); }},
    {always, "poolwatch_max_threads", gauge, "The most workers that may be active.",
     [](auto& pool) { return only(pool.max_threads); }},
    {always, "poolwatch_relief_active", gauge, "1 while poolwatch manages the minimum of a .NET pool.",
     [](auto& pool) { return pool.runtime.empty() ? Readings() : only(pool.relief.has_value()); }},
    {always, "poolwatch_relief_original_min_threads", gauge, "The minimum that relief will put back.",
     [](auto& pool) { return pool.relief ? only(pool.relief->original_min_threads) : Readings(); }},
    {always, "poolwatch_goal_threads", gauge, "Workers that the policy lets be active now.",
     [](auto& pool) { return only(pool.goal); }},
    {always, "poolwatch_dedicated_threads", gauge, "Threads of long-running work, outside the pool's counts.",
     [](auto& pool) { return only(pool.dedicated_threads); }},
    {always, "poolwatch_processors", gauge, "The processor count that the pool works with.",
     [](auto& pool) { return only(pool.processors); }},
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

constexpr Metric<SourceInfo> source_metrics[]{
    {always, "poolwatch_source_info", gauge, "What kind of pool this is, and of which service.",
     [](auto& source) {
       return Readings{{to_string(source.kind), 1}};
     },
     "kind"},
};

Labels labels_of_source(const Snapshot& now) {
  Labels labels{{"pool", now.source.name}};
  if (now.pool && !now.pool->runtime.empty()) labels.push_back({"runtime", now.pool->runtime});
  for (const auto& [name, value] : now.identity.labels()) {
    if (!value.empty()) labels.push_back({std::string(name), std::string(value)});
  }
  return labels;
}

constexpr Metric<Snapshot> diagnosis_metrics[]{
    {always, "poolwatch_source_up", gauge, "1 while the source answers.",
     [](auto& now) { return only(now.pool.has_value()); }},
    {always, "poolwatch_verdict", gauge, "1 for the current verdict, 0 for the others.", current_verdict,
     "verdict"},
    {always, "poolwatch_culprit", gauge, "1 for the lane to blame, 0 for the others.", current_culprit,
     "lane"},
    {always, "poolwatch_episodes_total", counter, "Spells in which work waited or was stuck.",
     [](auto& now) { return by_unhealthy_verdict(now.findings.episodes.count); }, "verdict"},
    {always, "poolwatch_episode_seconds_total", counter,
     "Time spent in spells in which work waited or was stuck.",
     [](auto& now) { return by_unhealthy_verdict(now.findings.episodes.time); }, "verdict"},
    {always, "poolwatch_pauses_total", counter, "Times that the whole process stood still.",
     [](auto& now) { return only(now.findings.pauses); }},
};

constexpr Metric<Culprit> culprit_metrics[]{
    {always, "poolwatch_culprit_info", gauge, "Where the work to blame comes from, and where it is.",
     [](auto& /*culprit*/) { return only(1); }},
};

Labels labels_of(const Culprit& culprit, const std::string& pool) {
  const bool has_kind = culprit.waits_for && culprit.waits_for->kind;
  return {{"pool", pool},
          {"lane", culprit.lane},
          {"origin", culprit.origin},
          {"site", culprit.site ? diagnosis::phrase(*culprit.site) : ""},
          {"kind", has_kind ? std::string(to_string(*culprit.waits_for->kind)) : ""}};
}

constexpr Metric<BlockedAtSite> blocked_time_metrics[]{
    {always, "poolwatch_blocked_seconds_total", counter,
     "Time that workers were blocked at the site, estimated from stacks.",
     [](auto& blocked) {
       return Readings{{to_string(blocked.kind), blocked.time}};
     },
     "kind"},
};

constexpr Metric<LaneObservation> lane_metrics[]{
    {always, "poolwatch_lane_queue_length", gauge, "The lane's items that wait.",
     [](auto& lane) { return only(lane.queued); }},
    {always, "poolwatch_lane_oldest_queued_age_seconds", gauge, "How long the lane's oldest item has waited.",
     [](auto& lane) { return only(lane.oldest_queued_age); }},
    {always, "poolwatch_lane_workers", gauge, "Workers in the lane's items, by state.",
     [](auto& lane) {
       return Readings{{"running", lane.workers.running}, {"blocked", lane.workers.blocked}};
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

constexpr HistogramMetric lane_queue_wait{
    always, "poolwatch_lane_queue_wait_seconds", "From an item's submission to its start.", {}};
constexpr HistogramMetric lane_run_time{
    always, "poolwatch_lane_run_seconds", "From an item's start to its finish.", {}};

constexpr Metric<ResourceObservation> resource_metrics[]{
    {always, "poolwatch_resource_capacity", gauge, "How many may hold the resource at once.",
     [](auto& resource) { return only(resource.capacity); }},
    {always, "poolwatch_resource_in_use", gauge, "How many hold the resource.",
     [](auto& resource) { return only(resource.in_use); }},
    {always, "poolwatch_resource_waiters", gauge, "How many wait for the resource.",
     [](auto& resource) { return only(resource.waiters); }},
};

/// Only a resource of this process has totals. Those of another are read now and then.
constexpr Metric<ResourceObservation> resource_totals[]{
    {always, "poolwatch_resource_acquired_total", counter, "Times that the resource was taken.",
     [](auto& resource) { return only(resource.acquired); }},
    {always, "poolwatch_resource_wait_seconds_total", counter,
     "Time of the waits for the resource that have ended.",
     [](auto& resource) { return only(resource.wait_time); }},
};

constexpr Metric<RouteObservation> route_metrics[]{
    {always, "poolwatch_route_requests_total", counter, "The route's requests that have finished.",
     [](auto& route) { return only(route.finished); }},
    {always, "poolwatch_route_handler_seconds_total", counter,
     "Time that those spent in the handler. Clients wait longer: it leaves out the wait for a worker.",
     [](auto& route) { return only(route.handler_time); }},
    {always, "poolwatch_route_active_requests", gauge,
     "The route's requests that have begun and not finished.",
     [](auto& route) { return only(route.active); }},
};

constexpr Metric<std::uint64_t> ending_totals[]{
    {always, "poolwatch_sources_ended_total", counter, "Watched processes and pools that have ended.",
     [](auto& total) { return only(total); }},
};

Duration length_of_last_episode(const Ending& ending) {
  return ending.episode ? ending.episode->end - ending.episode->start : Duration();
}

constexpr Metric<Ending> ending_metrics[]{
    {always, "poolwatch_ended_in_trouble_seconds", gauge,
     "For 5 minutes after a source ended while work waited or was stuck: how long that episode had lasted.",
     [](auto& ending) {
       return Readings{{to_string(ending.last.findings.diagnosis.verdict), length_of_last_episode(ending)}};
     },
     "verdict"},
};

}  // namespace

void add_ending_metrics(Families& families, std::uint64_t total, std::span<const Ending> in_trouble) {
  families.add(ending_totals, total);
  // A name has one series however often it ended. The longest trouble is the one that an alert waits for.
  std::map<std::string_view, const Ending*> longest;
  for (const Ending& ending : in_trouble) {
    const Ending*& known = longest[ending.last.source.name];
    if (known == nullptr || length_of_last_episode(ending) > length_of_last_episode(*known)) known = &ending;
  }
  for (const auto& [name, ending] : longest) {
    // The source's other series have gone, so this one has the labels that an alert would take from them.
    Labels labels = labels_of_source(ending->last);
    const Labels culprit = labels_of(ending->last.findings.diagnosis.culprit.value_or(Culprit()), {});
    labels.insert(labels.end(), culprit.begin() + 1, culprit.end());
    families.add(ending_metrics, *ending, labels);
  }
}

void add_pool_metrics(Families& families, const Snapshot& snapshot) {
  const Labels pool_labels{{"pool", snapshot.source.name}};
  families.add(source_metrics, snapshot.source, labels_of_source(snapshot));
  families.add(diagnosis_metrics, snapshot, pool_labels);
  if (const auto& culprit = snapshot.findings.diagnosis.culprit) {
    families.add(culprit_metrics, *culprit, labels_of(*culprit, snapshot.source.name));
  }
  for (const BlockedAtSite& blocked : snapshot.findings.blocked_time)
    families.add(blocked_time_metrics, blocked, {pool_labels.front(), {"site", blocked.site}});
  if (!snapshot.pool) return;
  families.add(pool_metrics, *snapshot.pool, pool_labels);
  for (const LaneObservation& lane : snapshot.pool->lanes) {
    const Labels labels{pool_labels.front(), {"lane", lane.name}};
    families.add(lane_metrics, lane, labels);
    if (lane.queue_wait) families.add(lane_queue_wait, *lane.queue_wait, labels);
    if (lane.run_time) families.add(lane_run_time, *lane.run_time, labels);
  }
  for (const ResourceObservation& resource : snapshot.pool->resources) {
    const Labels labels{pool_labels.front(), {"resource", resource.name}};
    families.add(resource_metrics, resource, labels);
    if (is_in_this_process(snapshot.source.kind)) families.add(resource_totals, resource, labels);
  }
  // The totals of a short window begin at zero each time, so their rate would be wrong.
  if (!snapshot.pool->routes_are_kept) return;
  for (const RouteObservation& route : snapshot.pool->routes) {
    families.add(route_metrics, route, {pool_labels.front(), {"route", route.route}});
  }
}

}  // namespace poolwatch::formats
