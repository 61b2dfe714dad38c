#include <boost/json/serialize.hpp>

#include "diagnosis/phrases.hpp"
#include "formats/bodies.hpp"
#include "formats/json_values.hpp"
#include "formats/status_json.hpp"
#include "generations.hpp"
#include "text/text.hpp"

namespace poolwatch::formats {
namespace {

json::array lanes_json(const Observation& pool, std::vector<double> rates) {
  rates.resize(pool.lanes.size());  // A lane may be younger than the samples.
  auto rate = rates.begin();
  return array_of(pool.lanes, [&](const LaneObservation& lane) {
    return json::object{{"name", text::valid_utf8(lane.name)},
                        {"origin", text::valid_utf8(lane.origin)},
                        {"waits_in", text::valid_utf8(lane.waits_in)},
                        {"queued", lane.queued},
                        {"oldest_queued_ms", in_ms(lane.oldest_queued_age)},
                        {"running", lane.workers.running},
                        {"blocked", lane.workers.blocked},
                        {"max_concurrency", lane.max_concurrency},
                        {"limit", lane.limit},
                        {"held_by_limit", lane.held_by_limit},
                        {"limit_is_shared", lane.is_limit_shared},
                        {"completed", lane.completed},
                        {"completed_per_second", tenths(*rate++)},
                        {"cpu_ms", in_ms(lane.cpu_time)},
                        {"blocked_ms", in_ms(lane.blocked_time)}};
  });
}

json::object resource_json(const ResourceObservation& resource) {
  const auto holding_json = [](const ResourceObservation::Holding& holding) {
    json::object object = place_json(holding.place);
    object["count"] = holding.count;
    object["longest_ms"] = in_ms(holding.longest);
    return object;
  };
  return {{"name", text::valid_utf8(resource.name)},
          {"kind", to_string(resource.kind)},
          {"capacity", or_null(resource.capacity)},
          {"in_use", resource.in_use},
          {"waiters", resource.waiters},
          {"full_for_ms", ms_or_null(resource.full_for)},
          {"holders", array_of(resource.holders, holding_json)}};
}

json::value tenths_of_ms(Duration duration) {
  return tenths(std::chrono::duration<double, std::milli>(duration).count());
}

json::object route_json(const RouteObservation& route) {
  return {{"route", text::valid_utf8(route.route)},
          {"active", or_null(route.active)},
          {"piles_up", route.piles_up},
          {"finished", route.finished},
          {"finished_per_second", or_null(route.finished_per_second, tenths)},
          {"handler_ms", in_ms(route.handler_time)},
          {"handler_p50_ms", or_null(route.handler_p50, tenths_of_ms)},
          {"handler_p99_ms", or_null(route.handler_p99, tenths_of_ms)}};
}

json::object gc_json(const GcStats& gc) {
  const auto by_generation = [](const auto& figures) {
    json::object object;
    for (std::size_t i = 0; i < figures.size(); ++i) object[generation_names.at(i)] = figures[i];
    return object;
  };
  // Rounded down, so that rounding it again for the page gives the figure in the summary.
  const auto longest = [](Duration pause) {
    return tenths_of_ms(pause - pause % std::chrono::microseconds(100));
  };
  return {{"pause_percent", or_null(gc.pause_percent, tenths)},
          {"longest_pause_ms", or_null(gc.longest_pause, longest)},
          {"paused_ms", ms_or_null(gc.paused)},
          {"collections", or_null(gc.collections, by_generation)},
          {"heap_bytes", or_null(gc.generation_bytes, by_generation)}};
}

json::object adjustment_json(const Adjustment& adjustment) {
  return {{"time_ms", in_ms(adjustment.time)},
          {"lane", or_null(adjustment.lane, text::valid_utf8)},
          {"from", adjustment.from},
          {"to", adjustment.to},
          {"reason", adjustment.reason}};
}

json::object recording_json(const RecordingStatus& recording) {
  return {{"retention_ms", in_ms(recording.retention)}, {"error", text_or_null(recording.error)}};
}

json::value process_json(const Observation& pool, const Findings& findings) {
  return or_null(pool.process, [&](const ProcessStats& process) {
    return json::object{{"pid", process.pid},
                        {"start_ms", in_ms(process.start_time)},
                        {"processor_count", or_null(pool.processors)},
                        {"cpu_percent", or_null(findings.cpu_percent, tenths)},
                        {"cpu_user_ms", in_ms(process.cpu.user)},
                        {"cpu_system_ms", in_ms(process.cpu.system)},
                        {"resident_bytes", or_null(process.resident_bytes)}};
  });
}

json::object threads_json(const Observation& pool, const std::optional<WorkerStates>& workers) {
  return {{"total", or_null(pool.threads)},
          {"running", or_null(workers, &WorkerStates::running)},
          {"blocked", or_null(workers, &WorkerStates::blocked)},
          {"idle", or_null(idle_workers(pool.threads, workers))},
          {"goal", or_null(pool.goal)},
          {"dedicated", or_null(pool.dedicated_threads)},
          {"io", pool.http ? json::value(pool.http->io_threads) : json::value()}};
}

json::value relief_json(const std::optional<Relief>& under_way) {
  return or_null(under_way, [](const Relief& relief) {
    return json::object{{"min_threads", relief.min_threads},
                        {"original_min_threads", relief.original_min_threads},
                        {"until_ms", in_ms(relief.until)}};
  });
}

json::object identity_json(const Identity& identity) {
  json::object fields;
  for (const auto& [name, value] : identity.labels()) fields[name] = text_or_null(std::string(value));
  return fields;
}

}  // namespace

json::object circumstances_json(const Circumstances& circumstances) {
  return {{"gc", or_null(circumstances.gc, gc_json)},
          {"routes", array_of(circumstances.routes, route_json)},
          {"resources", array_of(circumstances.resources, resource_json)}};
}

json::object status_json(const Snapshot& snapshot, const PortStatus& port) {
  static const Observation nothing_known;
  const Observation& pool = snapshot.pool ? *snapshot.pool : nothing_known;
  const Findings& findings = snapshot.findings;
  const Diagnosis& diagnosis = findings.diagnosis;
  return {{"time_ms", in_ms(findings.time)},
          {"version", POOLWATCH_VERSION},
          {"pool", text::valid_utf8(snapshot.source.name)},
          {"kind", to_string(snapshot.source.kind)},
          {"identity", identity_json(snapshot.identity)},
          {"policy", text_or_null(pool.policy)},
          {"runtime", text_or_null(pool.runtime)},
          {"draining", port.is_draining},
          {"verdict", to_string(diagnosis.verdict)},
          {"since_ms", in_ms(diagnosis.since)},
          {"summary", diagnosis.summary},
          {"advice", diagnosis.advice},
          {"threads_needed", or_null(diagnosis.threads_needed)},
          {"culprit", or_null(diagnosis.culprit, culprit_json)},
          {"deadlocks", deadlocks_json(diagnosis.deadlocks)},
          {"limits", json::object{{"min_threads", or_null(pool.min_threads)},
                                  {"max_threads", or_null(pool.max_threads)},
                                  {"max_is_inferred", pool.max_is_inferred},
                                  {"token_required", port.token_required}}},
          {"relief", relief_json(pool.relief)},
          {"relief_mode", to_string(port.relief_mode)},
          {"threads", threads_json(pool, findings.workers)},
          {"queued", or_null(pool.queued)},
          {"oldest_queued_ms", ms_or_null(pool.oldest_queued_age)},
          {"completed", or_null(pool.completed)},
          {"completed_per_second", or_null(findings.completed_per_second, tenths)},
          {"totals_read_ms", ms_or_null(pool.read_at)},
          {"process", process_json(pool, findings)},
          {"lanes", lanes_json(pool, findings.completed_per_second_by_lane)},
          {"resources", array_of(pool.resources, resource_json)},
          {"routes", array_of(pool.routes, route_json)},
          {"gc", or_null(pool.gc, gc_json)},
          {"adjustments", array_of(findings.adjustments, adjustment_json)},
          {"recording", or_null(port.recording, recording_json)}};
}

std::string status_body(const Snapshot& snapshot, const PortStatus& port) {
  return json::serialize(status_json(snapshot, port));
}

std::string sources_body(std::span<const Snapshot> snapshots, std::span<const Ending> endings) {
  const auto source_json = [](const Snapshot& snapshot) {
    return json::object{
        {"name", text::valid_utf8(snapshot.source.name)},
        {"kind", to_string(snapshot.source.kind)},
        {"runtime", snapshot.pool ? text_or_null(snapshot.pool->runtime) : json::value()},
        {"identity", identity_json(snapshot.identity)},
        {"pid", snapshot.pool ? or_null(snapshot.pool->process, &ProcessStats::pid) : json::value()},
        {"verdict", to_string(snapshot.findings.diagnosis.verdict)},
        {"summary", snapshot.findings.diagnosis.summary}};
  };
  const auto ending_json = [&](const Ending& ending) {
    json::object object = source_json(ending.last);
    object["ended_ms"] = in_ms(ending.time);
    object["in_trouble"] = ending.is_in_trouble();
    object["replaced"] = ending.is_replaced;
    object["episode"] = or_null(ending.episode, episode_json);
    return object;
  };
  return json::serialize(
      json::object{{"sources", array_of(snapshots, source_json)}, {"ended", array_of(endings, ending_json)}});
}

std::string relief_body(const std::optional<Relief>& relief) { return json::serialize(relief_json(relief)); }

std::string stacks_body(const Stacks& stacks) {
  return json::serialize(json::object{{"groups", groups_json(stacks)},
                                      {"deadlocks", deadlocks_json(stacks.deadlocks)},
                                      {"taken_ms", taken_json(stacks)}});
}

}  // namespace poolwatch::formats
