#include "summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "diagnosis/phrases.hpp"
#include "evidence.hpp"
#include "remarks.hpp"
#include "symptom.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

std::span<const StackGroup> groups_of(const Sample& sample) {
  return sample.stacks ? std::span(sample.stacks->groups) : std::span<const StackGroup>();
}

/// As "GET /report (report.cpp:88)".
std::string lane_and_origin(const Culprit& culprit) {
  return lane_phrase(culprit.lane) +
         (culprit.origin.empty() ? "" : " (" + text::printable(culprit.origin) + ")");
}

/// The number of peers that the culprit's workers wait for, if they share none. Otherwise 0.
std::size_t different_peers(const Culprit& culprit, const Sample& sample) {
  const WaitsFor wait = culprit.waits_for.value_or(WaitsFor());
  if (wait.kind != WaitKind::socket || !wait.peer.empty() || !wait.name.empty()) return 0;
  std::set<std::string_view> peers;
  for (const StackGroup& group : groups_of(sample)) {
    if (is_culprits(group, culprit) && group.waits_for && group.waits_for->kind == WaitKind::socket)
      peers.insert(group.waits_for->peer);
  }
  peers.erase("");
  return peers.size();
}

/// As " at load (db.cpp:31), sleeping".
std::string site_and_wait(const Culprit& culprit, const Sample& sample) {
  const std::string site = culprit.site && !culprit.lane.empty() ? " at " + phrase(*culprit.site) : "";
  if (const std::size_t peers = different_peers(culprit, sample); peers > 1)
    return fmt::format("{}, waiting for {} different peers", site, peers);
  if (culprit.waits_for && phrase(*culprit.waits_for) != "waiting")
    return site + ", " + phrase(*culprit.waits_for);
  return site + (culprit.waits_in.empty() ? "" : ", waiting in " + text::printable(culprit.waits_in));
}

std::string whereabouts(const Culprit& culprit, const Sample& sample) {
  const std::string place =
      culprit.lane.empty() ? phrase(Place{.site = culprit.site}) : lane_and_origin(culprit);
  return place + site_and_wait(culprit, sample);
}

/// The pool's workers at one moment.
struct Headcount {
  std::optional<int> threads{};
  WorkerStates workers{};
};

/// Where the workers' states come from stacks, so does their number: the counters are of another moment.
Headcount headcount_of(const Sample& sample) {
  const Observation& pool = sample.pool;
  Headcount count{pool.threads, pool.workers.value_or(WorkerStates())};
  if (!pool.own_stacks || !sample.stacks) return count;
  int threads = 0;
  count.workers.blocked = 0;
  for (const StackGroup& group : sample.stacks->groups) {
    if (group.is_dedicated) continue;
    threads += group.count;
    if (group.waits_for) count.workers.blocked += group.count;
  }
  count.threads = threads;
  return count;
}

std::string of_workers(int count, std::optional<int> threads) {
  const std::string_view verb = count == 1 ? "is" : "are";
  if (!threads) return fmt::format("{} {}", text::counted(count, "worker"), verb);
  return fmt::format("{} of {} {}", count, text::counted(std::max(*threads, count), "worker"), verb);
}

std::string culprits_share(const Culprit& culprit, const Sample& sample, int WorkerStates::*state) {
  if (culprit.lane.empty() && !culprit.site) return site_and_wait(culprit, sample);
  int count = 0;
  if (const LaneObservation* lane = find_lane(sample.pool, culprit.lane)) {
    count = lane->workers.*state;
  } else {
    for (const StackGroup& group : groups_of(sample)) {
      if (is_culprits(group, culprit) && group.waits_for.has_value() == (state == &WorkerStates::blocked))
        count += group.count;
    }
  }
  const std::string place = state == &WorkerStates::blocked
                                ? whereabouts(culprit, sample)
                                : whereabouts({culprit.lane, culprit.origin, "", culprit.site}, sample);
  return count == 0 ? ", lately in " + place : fmt::format(", {} in {}", count, place);
}

std::string describe_stuck(const Culprit& culprit, const Sample& sample) {
  if (sample.stacks && !sample.stacks->deadlocks.empty()) {
    const bool has_worker = std::ranges::any_of(sample.stacks->groups, [](const StackGroup& group) {
      return !group.is_dedicated && group.waits_for && group.waits_for->holder;
    });
    return has_worker || !sample.pool.own_stacks ? "workers wait for each other's locks"
                                                 : "threads wait for each other's locks";
  }
  if (const LaneObservation* lane = find_lane(sample.pool, culprit.lane); lane && is_overdue(*lane)) {
    return fmt::format("a handler goes on {} after its deadline, in {}", text::spoken(lane->overdue_for),
                       whereabouts(culprit, sample));
  }
  Duration longest{};
  for (const StackGroup& group : groups_of(sample)) {
    if (is_culprits(group, culprit)) longest = std::max(longest, group.blocked_for);
  }
  return fmt::format("a worker has been blocked for {} in {}", text::spoken(longest),
                     whereabouts(culprit, sample));
}

std::string describe_limit(const Culprit& culprit, const LaneObservation& lane, const Sample& sample) {
  const int blocked = lane.workers.blocked;
  const std::string workers = text::counted(blocked, "blocked worker") + site_and_wait(culprit, sample);
  const std::string limit =
      fmt::format("is held at its {} limit of {}{}, with {} queued{}",
                  lane.limit == lane.max_concurrency ? "set" : "discovered", lane.limit,
                  lane.is_limit_shared ? ", which it shares with other lanes" : "",
                  text::counted(lane.queued, "item"), blocked == 0 ? "" : " and " + workers);
  const Refusals* refusals = find_refusals(sample, lane.name);
  if (!refusals) return lane_and_origin(culprit) + " " + limit;
  const std::string refusing = lane_and_origin(culprit) + " " + refusal_phrase(*refusals);
  if (is_held(lane, sample.pool)) return refusing + ", and " + limit;
  return blocked == 0 ? refusing : refusing + ", and has " + workers;
}

std::string describe_gc(const GcStats& gc) {
  const std::string longest =
      gc.longest_pause ? ", and for " + text::spoken(*gc.longest_pause) + " at once" : "";
  return fmt::format("the garbage collector stops every thread for {:.0f}% of the time{}",
                     gc.pause_percent.value_or(0), longest);
}

std::string describe_workers(Verdict verdict, const Culprit& culprit, const Sample& sample) {
  const Observation& pool = sample.pool;
  const auto [threads, workers] = headcount_of(sample);
  if (verdict == Verdict::healthy)
    return pool.queued ? "work starts without delay" : "the pool has workers to spare";
  if (verdict == Verdict::unknown)
    return pool.queued ? "work is queued, and nothing shows what holds it up"
                       : "nothing shows whether work waits";
  if (verdict == Verdict::gc_paused) return describe_gc(pool.gc.value_or(GcStats()));
  if (verdict == Verdict::stuck) return describe_stuck(culprit, sample);
  if (const auto* lane = find_lane(pool, culprit.lane); lane && verdict == Verdict::lane_limited) {
    return describe_limit(culprit, *lane, sample);
  }
  if (workers.active() == 0) {
    if (!sample.cpu_percent && !pool.queued)
      return "the runtime adds workers because no work leaves its queue";
    return verdict == Verdict::cpu_saturated ? "work waits while the processors are busy"
                                             : "work waits while the processors are idle";
  }
  if (verdict == Verdict::cpu_saturated) {
    return fmt::format("{} runnable{}{}", of_workers(workers.running, threads),
                       pool.processors ? " on " + text::counted(*pool.processors, "processor") : "",
                       culprits_share(culprit, sample, &WorkerStates::running));
  }
  return of_workers(workers.blocked, threads) + " blocked" +
         culprits_share(culprit, sample, &WorkerStates::blocked);
}

std::vector<std::string> figures_of(Verdict verdict, const Sample& sample) {
  const Observation& pool = sample.pool;
  std::vector<std::string> figures;
  if (const auto [threads, workers] = headcount_of(sample); verdict == Verdict::healthy && threads) {
    const std::string all = text::counted(*threads, "worker");
    figures.push_back(pool.workers && *threads > 0 ? fmt::format("{} of {} busy", workers.active(), all)
                                                   : all);
  }
  if (work_waits(verdict) && pool.queued > 0) {
    figures.push_back(pool.oldest_queued_age ? "Oldest queued item " + text::spoken(*pool.oldest_queued_age)
                                             : text::counted(*pool.queued, "item") + " queued");
    if (verdict == Verdict::at_max_threads && pool.max_is_inferred)
      figures.back() += fmt::format(", and a maximum of {} is inferred", pool.max_threads.value_or(0));
  }
  if (verdict == Verdict::compensating && pool.queued) figures.emplace_back("No work waits");
  if (sample.cpu_percent) figures.push_back(fmt::format("CPU {:.0f}%", *sample.cpu_percent));
  return figures;
}

}  // namespace

std::string headline(Verdict verdict, Duration length) {
  constexpr ByVerdict<std::string_view> words{{"Healthy", "Compensating", "Starved", "Lane limited",
                                               "At max threads", "CPU saturated", "GC paused", "Stuck",
                                               "Unknown"}};
  if (verdict == Verdict::healthy) return std::string(words[verdict]);
  return fmt::format("{} for {}", words[verdict], text::spoken(length));
}

std::string describe(const Diagnosis& diagnosis, const Sample& sample) {
  std::vector<std::string> sentences = remarks_on(diagnosis, sample);
  std::vector<std::string> figures = figures_of(diagnosis.verdict, sample);
  // A .NET process has remarks so often that its summary is kept to three sentences.
  if (sample.pool.own_stacks && !sentences.empty()) {
    sentences.resize(1);
    if (figures.size() > 1) figures = {fmt::format("{}", fmt::join(figures, ", "))};
  }
  sentences.insert(sentences.begin(),
                   describe_workers(diagnosis.verdict, diagnosis.culprit.value_or(Culprit()), sample));
  sentences.insert(sentences.end(), figures.begin(), figures.end());
  return fmt::format("{}.", fmt::join(sentences, ". "));
}

bool fits(const Diagnosis& diagnosis, const Sample& sample) {
  if (sample.symptom != diagnosis.verdict) return false;
  if (diagnosis.verdict != Verdict::lane_limited) return true;
  const LaneObservation* lane = find_lane(sample.pool, diagnosis.culprit.value_or(Culprit()).lane);
  return lane != nullptr && is_limited(*lane, sample);
}

std::string summarize(const Diagnosis& diagnosis, const Sample& sample, Time now) {
  return headline(diagnosis.verdict, now - diagnosis.since) + ": " + describe(diagnosis, sample);
}

}  // namespace poolwatch::diagnosis
