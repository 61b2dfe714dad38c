#include "advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cures.hpp"
#include "demand.hpp"
#include "diagnosis/phrases.hpp"
#include "dotnet_advice.hpp"
#include "shortage.hpp"
#include "summary.hpp"
#include "symptom.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

/// Below this, runnable workers are not getting the processors that the pool counts on.
constexpr double throttled_cpu_percent = 50;
constexpr double nearly_full_cpu_percent = 85;
/// A pool with a reserve keeps at most this many from a named lane, whatever its maximum.
constexpr int largest_reserve = 2;

constexpr std::string_view no_threads = "More threads will not help: they would queue there too.";

Advice for_holder(std::string_view holder, const WaitsFor& wait) {
  const std::string what = wait.name.empty() ? "the lock" : fmt::format("\"{}\"", text::printable(wait.name));
  if (wait.kind != WaitKind::lock)
    return {fmt::format("Make {} give {} back sooner. {}", holder, what, no_threads)};
  const std::string when = wait.peer.empty() ? "sooner" : "before it calls " + text::printable(wait.peer);
  return {fmt::format("Make {} release {} {}. {}", holder, what, when, no_threads)};
}

Advice for_shortage(const Shortage& shortage) {
  const ResourceObservation& resource = *shortage.resource;
  std::string holder = shortage.holder.empty() ? "its users" : lane_phrase(shortage.holder);
  if (!resource.holders.empty()) holder = phrase(resource.holders.front().place);
  if (shortage.is_full || resource.kind == WaitKind::lock)
    return for_holder(holder, {.kind = resource.kind, .name = resource.name});
  return {
      fmt::format("Make {} give \"{}\" back sooner. More threads help only until all {} are taken, and by an "
                  "estimate this load needs more than that.",
                  holder, text::printable(resource.name), resource.capacity.value_or(0))};
}

Advice for_convoy(const Culprit& culprit, const WaitsFor& wait) {
  if (wait.holder) return for_holder(phrase(*wait.holder), wait);
  return {fmt::format("Shorten the wait in {}, where workers queue for one thing. {}",
                      phrase(Place{culprit.lane, culprit.site}), no_threads)};
}

Advice when_healthy(const Sample& sample) {
  if (sample.stacks && sample.stacks->deadlocks.empty()) {
    const auto group = std::ranges::find_if(sample.stacks->groups, is_lasting_convoy);
    const auto wait = group == sample.stacks->groups.end() ? std::nullopt : group->waits_for;
    if (wait && wait->holder) return for_holder(phrase(*wait->holder), *wait);
  }
  for (const ResourceObservation& resource : sample.pool.resources) {
    if (is_stalled(resource) && resource.waiters > 0)
      return for_shortage({.resource = &resource, .is_full = true});
  }
  return {"If the service is slow, it is not the pool."};
}

Advice when_stuck(const Evidence& evidence) {
  const auto wait = evidence.culprit ? evidence.culprit->waits_for : std::nullopt;
  if (wait && wait->holder) return for_holder(phrase(*wait->holder), *wait);
  if (const auto shortage = find_shortage(evidence)) return for_shortage(*shortage);
  return {"Give that work a time limit: it keeps its worker until it ends."};
}

Advice when_cpu_saturated(const Sample& sample) {
  const Observation& pool = sample.pool;
  const int running = pool.workers.value_or(WorkerStates()).running;
  if (pool.min_threads && running > 0 && std::max(running, *pool.min_threads) < pool.processors) {
    return {fmt::format(
                "{} {}. The work is CPU-bound, and the thread limits let it use only {} of the processors.",
                pool.growth == Growth::never ? "Raise the pool's threads to" : "Set the minimum to",
                pool.processors.value_or(0), running),
            pool.processors};
  }
  if (sample.cpu_percent && *sample.cpu_percent < throttled_cpu_percent) {
    return {
        "More threads will not help: the workers are runnable but get little CPU. Look for a CPU quota that "
        "throttles this process, or for others that crowd it out."};
  }
  return {
      "More threads will not help: the processors are full. Make this work cheaper, or give it more CPU."};
}

/// The setting that gives the pool so many threads.
std::string_view way_to_grow(const Observation& pool, std::int64_t threads) {
  if (pool.growth == Growth::never) return "Give the pool";
  const bool is_above_maximum = pool.max_threads && threads > *pool.max_threads;
  if (pool.growth == Growth::at_once)
    return is_above_maximum ? "Raise the maximum to" : "Let the pool grow to";
  return is_above_maximum ? "Set the minimum and the maximum to" : "Set the minimum to";
}

Advice for_threads(const Evidence& evidence, Verdict verdict, const Demand& demand,
                   std::string_view lasting_cure) {
  const Observation& pool = evidence.last().pool;
  if (verdict == Verdict::compensating) {
    return {fmt::format("{} Until then the blocking takes about {}. That is an estimate: {}.",
                        as_command(lasting_cure), text::counted(demand.threads, "thread"), demand.basis),
            demand.threads};
  }
  const bool meets_reserve = verdict == Verdict::at_max_threads && pool.growth == Growth::at_once &&
                             evidence.culprit && evidence.culprit->lane != pool.lanes.front().name;
  std::int64_t threads = demand.threads + (meets_reserve ? std::max(pool.reserved, largest_reserve) : 0);
  // Work waits at today's maximum, so the advice must be above it.
  if (verdict == Verdict::at_max_threads)
    threads = std::max<std::int64_t>(threads, pool.max_threads.value_or(0) + 1);
  return {
      fmt::format("{} {}. That is an estimate: {}. It only hides the blocking; the lasting cure is to {}.",
                  way_to_grow(pool, threads), text::counted(threads, "thread"), demand.basis, lasting_cure),
      threads};
}

/// The route's admission limit keeps its queue short, so the queue does not show how many threads it lacks.
Advice when_refusing(const LaneObservation& lane, const Sample& sample) {
  if (sample.cpu_percent >= nearly_full_cpu_percent) return when_cpu_saturated(sample);
  if (is_at_maximum(lane, sample.pool))
    return {"Raise the maximum of threads, or make this route block less."};
  return {
      "Make this route, or what it waits for, faster, or send it less: it gets more requests than it can "
      "answer in time."};
}

Advice when_blocked(const Evidence& evidence, Verdict verdict, SourceKind source) {
  const Sample& last = evidence.last();
  // Workers that all wait for one task are freed by a thread that runs it.
  if (const auto& convoy = evidence.convoy;
      convoy && convoy->waits_for && convoy->waits_for->kind != WaitKind::task) {
    return for_convoy(*convoy, *convoy->waits_for);
  }
  const std::optional<Demand> demand = estimate_demand(evidence);
  if (const auto shortage = find_shortage(evidence, demand)) return for_shortage(*shortage);

  const LaneObservation* lane = find_lane(last.pool, evidence.culprit.value_or(Culprit()).lane);
  if (verdict == Verdict::lane_limited && lane) {
    const bool is_refusing = find_refusals(last, lane->name) != nullptr;
    if (is_refusing && !is_held(*lane, last.pool)) return when_refusing(*lane, last);
    if (lane->limit == lane->max_concurrency)
      return {"Raise the lane's limit, if what it calls can take more. Other lanes are not held up."};
  }
  if (last.threads_were_refused && work_waits(verdict)) {
    return {"Raise the system's limits on processes and memory: it has refused to start threads.",
            demand ? std::optional(demand->threads) : std::nullopt};
  }
  const std::string_view lasting_cure =
      evidence.has_many_peers ? cure_for_many_peers : cure(evidence.kind_of_wait(), source);
  if (verdict == Verdict::lane_limited) {
    return {
        fmt::format("{} The pool holds this lane while its items seem to slow each other down, and keeps "
                    "trying a higher limit. Other lanes are not held up.",
                    as_command(lasting_cure))};
  }
  if (!demand) return {as_command(lasting_cure)};
  const double growth = demand->growth.value_or(1);
  if (last.cpu_percent && *last.cpu_percent * growth > 100 && *last.cpu_percent >= throttled_cpu_percent) {
    return {
        "Make this work cheaper, or give it more CPU. By an estimate from its rate, the processors would be "
        "full before threads ended the wait."};
  }
  return for_threads(evidence, verdict, *demand, lasting_cure);
}

}  // namespace

Advice advise(const Evidence& evidence, Verdict verdict, SourceKind source) {
  const Sample& last = evidence.last();
  if (verdict != Verdict::healthy && last.stacks && !last.stacks->deadlocks.empty()) {
    return {"Take these locks in the same order everywhere. No number of threads frees these workers."};
  }
  if (source == SourceKind::dotnet) {
    if (auto advice = advise_dotnet(evidence, verdict)) return *std::move(advice);
  }
  switch (verdict) {
    case Verdict::healthy: return when_healthy(last);
    case Verdict::unknown: return {"Look at where the workers are, with poolwatch stacks."};
    case Verdict::cpu_saturated: return when_cpu_saturated(last);
    case Verdict::stuck: return when_stuck(evidence);
    default: return when_blocked(evidence, verdict, source);
  }
}

Diagnosis explain(const Samples& recent, const Rules& rules, Verdict verdict, Time since,
                  const std::optional<Culprit>& blamed) {
  const Evidence evidence = gather_evidence(recent, rules, verdict, blamed);
  auto [text, threads_needed] = advise(evidence, verdict, rules.source.kind);
  if (const std::string& caveat = recent.back().pool.caveat; !caveat.empty()) text += ' ' + caveat;
  Diagnosis diagnosis{.verdict = verdict,
                      .since = since,
                      .culprit = evidence.culprit,
                      .advice = std::move(text),
                      .threads_needed = threads_needed};
  if (recent.back().stacks) diagnosis.deadlocks = recent.back().stacks->deadlocks;
  diagnosis.summary = summarize(diagnosis, evidence.last(), recent.back().time);
  return diagnosis;
}

}  // namespace poolwatch::diagnosis
