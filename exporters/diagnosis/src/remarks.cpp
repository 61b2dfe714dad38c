#include "remarks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "diagnosis/phrases.hpp"
#include "symptom.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

/// Of each kind of remark. /api/status and /api/stacks have the rest.
constexpr std::size_t most_remarks = 2;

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
    if (!group.is_convoy || !group.waits_for || group.is_dedicated || sentences.size() == most) continue;
    const bool is_another_lock =
        culprit.waits_for && culprit.waits_for->holder && culprit.waits_for->name != group.waits_for->name;
    if (is_culprits(group, culprit) && !is_another_lock) continue;
    sentences.push_back(fmt::format("Also {} in {}, {}", group.count, phrase(Place{group.lane, group.site}),
                                    phrase(*group.waits_for)));
  }
}

std::string lasting_wait_sentence(const StackGroup& group) {
  return fmt::format("But {} been blocked for up to {} in {}, {}",
                     group.count == 1 ? "1 has" : fmt::format("{} have", group.count),
                     text::spoken(group.blocked_for), phrase(Place{group.lane, group.site}),
                     phrase(group.waits_for.value_or(WaitsFor())));
}

void add_lasting_convoy(std::vector<std::string>& sentences, const Stacks& stacks) {
  const auto group = std::ranges::find_if(stacks.groups, is_lasting_convoy);
  if (group != stacks.groups.end()) sentences.push_back(lasting_wait_sentence(*group));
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

/// A pool with no lanes has no other place to show it.
void add_second_cause(std::vector<std::string>& sentences, const Sample& sample, const Culprit& culprit) {
  if (!sample.pool.lanes.empty() || !sample.pool.workers) return;
  int busy = sample.pool.workers->running;
  for (const StackGroup& group : sample.stacks->groups) busy += is_blocked_work(group) ? group.count : 0;
  const auto is_second_cause = [&](const StackGroup& group) {
    const bool is_holder = culprit.waits_for && culprit.waits_for->holder == Place{group.lane, group.site};
    return is_blocked_work(group) && !group.is_convoy && !is_culprits(group, culprit) && !is_holder &&
           (group.site || !group.lane.empty()) && 4 * group.count >= busy;
  };
  const auto group = std::ranges::find_if(sample.stacks->groups, is_second_cause);
  if (group == sample.stacks->groups.end()) return;
  sentences.push_back(fmt::format("Also {} in {}, {}", group->count, phrase(Place{group->lane, group->site}),
                                  phrase(*group->waits_for)));
}

void add_wait_outside_pool(std::vector<std::string>& sentences, const Observation& pool) {
  std::vector<std::string> clauses;
  if (const RouteObservation* route = largest_pile(pool)) {
    clauses.push_back(fmt::format("at least {} are under way in {}",
                                  text::counted(route->active.value_or(0), "request"),
                                  text::printable(route->route)));
  }
  if (const ResourceObservation* queue = longest_queue(pool))
    clauses.push_back(fmt::format("{} wait for {}", queue->waiters, text::printable(queue->name)));
  if (!clauses.empty()) sentences.push_back(fmt::format("But {}", fmt::join(clauses, ", and ")));
}

}  // namespace

bool is_culprits(const StackGroup& group, const Culprit& culprit) {
  // A culprit that was found before any capture has only its lane.
  const bool is_whole_lane = !culprit.lane.empty() && !culprit.site && !culprit.waits_for;
  return !group.is_dedicated && group.lane == culprit.lane && (group.site == culprit.site || is_whole_lane);
}

std::string refusal_phrase(const Refusals& refusals) {
  if (refusals.share < 0.01) return "refuses under 1% of its requests";
  return fmt::format("refuses {:.0f}% of its requests", 100 * refusals.share);
}

const RouteObservation* largest_pile(const Observation& pool) {
  const auto route = std::ranges::find_if(pool.routes, &RouteObservation::piles_up);
  return route == pool.routes.end() ? nullptr : &*route;
}

const ResourceObservation* longest_queue(const Observation& pool) {
  constexpr int shortest_queue = 3;
  if (!pool.lanes.empty()) return nullptr;
  const auto queue = std::ranges::max_element(pool.resources, {}, &ResourceObservation::waiters);
  return queue == pool.resources.end() || queue->waiters < shortest_queue ? nullptr : &*queue;
}

const StackGroup* lone_computation(const Sample& sample) {
  constexpr double much_of_a_processor = 0.3;
  constexpr double seconds_for_each_item = 0.02;  // Timers alone complete tens of items a second.
  const double busy_processors = sample.cpu_percent.value_or(0) / 100 * sample.pool.processors.value_or(1);
  if (!sample.stacks || busy_processors < much_of_a_processor ||
      sample.completed_per_second >= busy_processors / seconds_for_each_item)
    return nullptr;
  const auto group = std::ranges::find_if(sample.stacks->groups, [](const StackGroup& one) {
    return (one.site || !one.lane.empty()) && !one.waits_for && !one.is_dedicated;
  });
  return group == sample.stacks->groups.end() ? nullptr : &*group;
}

const StackGroup* lasting_background_wait(const Sample& sample) {
  if (!sample.stacks || !sample.pool.own_stacks) return nullptr;
  const auto group = std::ranges::find_if(sample.stacks->groups, [](const StackGroup& one) {
    return one.site && is_lasting_background_wait(one);
  });
  return group == sample.stacks->groups.end() ? nullptr : &*group;
}

std::vector<std::string> remarks_on(const Diagnosis& diagnosis, const Sample& sample) {
  const Verdict verdict = diagnosis.verdict;
  const Culprit culprit = diagnosis.culprit.value_or(Culprit());
  std::vector<std::string> sentences;
  add_refusals(sentences, sample, verdict == Verdict::lane_limited ? culprit.lane : "");
  if (verdict == Verdict::healthy) {
    if (sample.stacks) add_lasting_convoy(sentences, *sample.stacks);
    add_wait_outside_pool(sentences, sample.pool);
    if (const StackGroup* hot = lone_computation(sample))
      sentences.push_back(
          fmt::format("But {} in {}",
                      hot->count == 1 ? "1 worker computes" : fmt::format("{} workers compute", hot->count),
                      phrase(Place{hot->lane, hot->site})));
    if (const StackGroup* group = lasting_background_wait(sample))
      sentences.push_back(lasting_wait_sentence(*group));
  } else if (sample.stacks && !sample.stacks->deadlocks.empty()) {
    add_deadlocks(sentences, *sample.stacks);
  } else if (sample.stacks && verdict != Verdict::gc_paused) {
    add_second_cause(sentences, sample, culprit);
    add_other_convoys(sentences, *sample.stacks, culprit);
  }
  add_full_resources(sentences, sample.pool, verdict);
  return sentences;
}

}  // namespace poolwatch::diagnosis
