#include "summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "diagnosis/phrases.hpp"
#include "evidence.hpp"
#include "symptom.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

/// Of each kind of remark. /api/status and /api/stacks have the rest.
constexpr std::size_t most_remarks = 2;

std::span<const StackGroup> groups_of(const Sample& sample) {
  return sample.stacks ? std::span(sample.stacks->groups) : std::span<const StackGroup>();
}

bool is_culprits(const StackGroup& group, const Culprit& culprit) {
  // A culprit that was found before any capture has only its lane.
  const bool is_whole_lane = !culprit.lane.empty() && !culprit.site && !culprit.waits_for;
  return group.lane == culprit.lane && (group.site == culprit.site || is_whole_lane);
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

std::string of_workers(int count, const Observation& pool) {
  const std::string_view verb = count == 1 ? "is" : "are";
  if (!pool.threads) return fmt::format("{} {}", text::counted(count, "worker"), verb);
  // A count from stacks and the count of threads are not of the same moment.
  return fmt::format("{} of {} {}", count, text::counted(std::max(*pool.threads, count), "worker"), verb);
}

std::string culprits_share(const Culprit& culprit, const Sample& sample, int WorkerStates::*state) {
  if (culprit.lane.empty() && !culprit.site) return site_and_wait(culprit, sample);
  int count = 0;
  if (const LaneObservation* lane = find_lane(sample.pool, culprit.lane)) {
    count = lane->workers.*state;
  } else {
    for (const StackGroup& group : groups_of(sample)) count += is_culprits(group, culprit) ? group.count : 0;
  }
  const std::string place = state == &WorkerStates::blocked
                                ? whereabouts(culprit, sample)
                                : whereabouts({culprit.lane, culprit.origin, "", culprit.site}, sample);
  return count == 0 ? ", lately in " + place : fmt::format(", {} in {}", count, place);
}

std::string describe_stuck(const Culprit& culprit, const Sample& sample) {
  if (sample.stacks && !sample.stacks->deadlocks.empty()) return "workers wait for each other's locks";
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

/// As "refuses 40% of its requests".
std::string refusal_phrase(const Refusals& refusals) {
  if (refusals.share < 0.01) return "refuses under 1% of its requests";
  return fmt::format("refuses {:.0f}% of its requests", 100 * refusals.share);
}

std::string describe_limit(const Culprit& culprit, const LaneObservation& lane, const Sample& sample) {
  const int blocked = lane.workers.blocked;
  const std::string workers = text::counted(blocked, "blocked worker") + site_and_wait(culprit, sample);
  const std::string limit =
      fmt::format("is held at its {} limit of {}, with {} queued{}",
                  lane.limit == lane.max_concurrency ? "set" : "discovered", lane.limit,
                  text::counted(lane.queued, "item"), blocked == 0 ? "" : " and " + workers);
  const Refusals* refusals = find_refusals(sample, lane.name);
  if (!refusals) return lane_and_origin(culprit) + " " + limit;
  const std::string refusing = lane_and_origin(culprit) + " " + refusal_phrase(*refusals);
  if (is_held(lane, sample.pool)) return refusing + ", and " + limit;
  return blocked == 0 ? refusing : refusing + ", and has " + workers;
}

std::string describe_workers(Verdict verdict, const Culprit& culprit, const Sample& sample) {
  const Observation& pool = sample.pool;
  const WorkerStates workers = pool.workers.value_or(WorkerStates());
  const std::string threads = pool.threads ? text::counted(*pool.threads, "worker") : "";
  if (verdict == Verdict::healthy) {
    if (threads.empty()) return "work starts without delay";
    return "work starts without delay. " +
           (pool.workers ? fmt::format("{} of {} busy", workers.active(), threads) : threads);
  }
  if (verdict == Verdict::unknown) return "work is queued, and nothing shows what holds it up";
  if (verdict == Verdict::stuck) return describe_stuck(culprit, sample);
  if (const auto* lane = find_lane(pool, culprit.lane); lane && verdict == Verdict::lane_limited) {
    return describe_limit(culprit, *lane, sample);
  }
  if (workers.active() == 0) {
    return verdict == Verdict::cpu_saturated ? "work waits while the processors are busy"
                                             : "work waits while the processors are idle";
  }
  if (verdict == Verdict::cpu_saturated) {
    return fmt::format("{} runnable{}{}", of_workers(workers.running, pool),
                       pool.processors ? " on " + text::counted(*pool.processors, "processor") : "",
                       culprits_share(culprit, sample, &WorkerStates::running));
  }
  return of_workers(workers.blocked, pool) + " blocked" +
         culprits_share(culprit, sample, &WorkerStates::blocked);
}

void add_refusals(std::vector<std::string>& sentences, const Sample& sample, std::string_view already_told) {
  const std::size_t most = sentences.size() + most_remarks;
  for (const Refusals& refusals : sample.refusals) {
    if (refusals.lane != already_told && sentences.size() < most)
      sentences.push_back(lane_phrase(refusals.lane) + " " + refusal_phrase(refusals));
  }
}

void add_deadlocks(std::vector<std::string>& sentences, const Stacks& stacks) {
  for (const auto& cycle :
       std::span(stacks.deadlocks).first(std::min(stacks.deadlocks.size(), most_remarks))) {
    std::vector<std::string> members(cycle.size());
    std::ranges::transform(cycle, members.begin(), [](const Place& place) { return phrase(place); });
    sentences.push_back(fmt::format("Deadlock: {}", fmt::join(members, " and ")));
  }
}

void add_other_convoys(std::vector<std::string>& sentences, const Stacks& stacks, const Culprit& culprit) {
  const std::size_t most = sentences.size() + most_remarks;
  for (const StackGroup& group : stacks.groups) {
    if (!group.is_convoy || !group.waits_for || sentences.size() == most) continue;
    const bool is_another_lock =
        culprit.waits_for && culprit.waits_for->holder && culprit.waits_for->name != group.waits_for->name;
    if (is_culprits(group, culprit) && !is_another_lock) continue;
    sentences.push_back(fmt::format("Also {} in {}, {}", group.count, phrase(Place{group.lane, group.site}),
                                    phrase(*group.waits_for)));
  }
}

void add_lasting_convoy(std::vector<std::string>& sentences, const Stacks& stacks) {
  const auto group = std::ranges::find_if(stacks.groups, is_lasting_convoy);
  if (group == stacks.groups.end()) return;
  sentences.push_back(fmt::format("But {} been blocked for up to {} in {}, {}",
                                  group->count == 1 ? "1 has" : fmt::format("{} have", group->count),
                                  text::spoken(group->blocked_for), phrase(Place{group->lane, group->site}),
                                  phrase(group->waits_for.value_or(WaitsFor()))));
}

void add_full_resources(std::vector<std::string>& sentences, const Observation& pool, Verdict verdict) {
  const std::size_t most = sentences.size() + most_remarks;
  for (const ResourceObservation& resource : pool.resources) {
    const bool is_exhausted = resource.kind != WaitKind::lock && resource.full_for && resource.waiters > 0;
    const bool matters = is_stalled(resource) || (is_exhausted && verdict != Verdict::healthy);
    if (!matters || sentences.size() == most) continue;
    std::string text =
        fmt::format("All {} of \"{}\" are taken", resource.in_use, text::printable(resource.name));
    if (!resource.holders.empty()) {
      text +=
          fmt::format(", {} by {}", resource.holders.front().count, phrase(resource.holders.front().place));
    }
    if (is_stalled(resource)) text += "; none has come back for " + text::spoken(*resource.full_for);
    sentences.push_back(std::move(text));
  }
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
  const Observation& pool = sample.pool;
  const Culprit culprit = diagnosis.culprit.value_or(Culprit());
  std::vector<std::string> sentences{describe_workers(diagnosis.verdict, culprit, sample)};
  add_refusals(sentences, sample, diagnosis.verdict == Verdict::lane_limited ? culprit.lane : "");
  if (sample.stacks && diagnosis.verdict != Verdict::healthy) {
    add_deadlocks(sentences, *sample.stacks);
    if (sample.stacks->deadlocks.empty()) add_other_convoys(sentences, *sample.stacks, culprit);
  } else if (sample.stacks) {
    add_lasting_convoy(sentences, *sample.stacks);
  }
  add_full_resources(sentences, pool, diagnosis.verdict);
  if (work_waits(diagnosis.verdict) && pool.queued > 0) {
    sentences.push_back(pool.oldest_queued_age ? "Oldest queued item " + text::spoken(*pool.oldest_queued_age)
                                               : text::counted(pool.queued.value_or(0), "item") + " queued");
  } else if (diagnosis.verdict == Verdict::compensating) {
    sentences.emplace_back("No work waits");
  }
  if (sample.cpu_percent) sentences.push_back(fmt::format("CPU {:.0f}%", *sample.cpu_percent));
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
