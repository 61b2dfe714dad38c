#include "evidence.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "symptom.hpp"

namespace poolwatch::diagnosis {
namespace {

/// What a suspect must beat, in workers, to take the blame from one that has `workers`: half as many again,
/// and up to one more, since small counts are mostly noise.
double bar_to_replace(double workers) { return 1.5 * workers + std::min(workers, 1.0); }

/// Where a pool grows slowly every lane queues behind the guilty one, so a queue is no evidence: workers are.
double guilt(const LaneObservation& lane, const Observation& pool, Verdict verdict) {
  const auto queued = static_cast<double>(lane.queued);
  if (verdict == Verdict::lane_limited) return is_held(lane, pool) ? queued : 0;
  if (verdict == Verdict::stuck) return is_overdue(lane) ? in_seconds(lane.overdue_for) : 0;
  const double tie_break = 0.01 * queued / (queued + 1);
  return (verdict == Verdict::cpu_saturated ? lane.workers.running : lane.workers.blocked) + tie_break;
}

const LaneObservation* guiltiest_lane(const Evidence& evidence, Verdict verdict, std::string_view blamed) {
  const std::vector<LaneObservation>& lanes = evidence.last().pool.lanes;
  std::vector<double> means(lanes.size());
  for (const Sample* sample : evidence.samples) {
    for (std::size_t i = 0; i < std::min(sample->pool.lanes.size(), lanes.size()); ++i) {
      means[i] +=
          guilt(sample->pool.lanes[i], sample->pool, verdict) / static_cast<double>(evidence.samples.size());
    }
  }
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i].name == blamed) means[i] = bar_to_replace(means[i]);
  }
  const auto worst = std::ranges::max_element(means);
  return worst == means.end() || *worst == 0 ? nullptr
                                             : &lanes[static_cast<std::size_t>(worst - means.begin())];
}

/// The workers at one site, over all the captures.
struct Suspect {
  Place place{};
  double workers = 0;         ///< On average.
  double convoy_share = 0;    ///< Of the captures.
  bool convoy_lasts = false;  ///< In the last capture, and in the same wait as in one before.
  std::vector<WaitsFor> waits{};

  bool is_convoy() const { return convoy_lasts || convoy_share > 0.5; }

  /// A lock changes hands, so one capture may show a holder that has it only briefly.
  std::optional<WaitsFor> usual_wait() const {
    if (waits.empty()) return std::nullopt;
    return std::ranges::max(waits, {}, [&](const WaitsFor& wait) {
      return std::tuple(wait.holder.has_value(), std::ranges::count(waits, wait), !wait.peer.empty());
    });
  }
};

bool bears_on(const StackGroup& group, const Sample& sample, const Rules& rules, Verdict verdict) {
  if (verdict == Verdict::cpu_saturated) return !group.waits_for && (group.site || !group.lane.empty());
  if (verdict != Verdict::stuck) return group.waits_for.has_value();
  const LaneObservation* lane = find_lane(sample.pool, group.lane);
  return is_stuck(group, *sample.stacks, rules.thresholds) || (lane && is_overdue(*lane));
}

/// Most workers first.
std::vector<Suspect> find_suspects(const Evidence& evidence, const Rules& rules, Verdict verdict,
                                   const std::optional<Culprit>& blamed) {
  std::vector<const Sample*> captures;
  for (const Sample* sample : evidence.samples) {
    if (sample->stacks && (captures.empty() || captures.back()->stacks != sample->stacks))
      captures.push_back(sample);
  }
  std::map<std::pair<std::string, std::optional<Site>>, Suspect> by_place;
  for (const Sample* sample : captures) {
    const double share = 1.0 / static_cast<double>(captures.size());
    for (const StackGroup& group : sample->stacks->groups) {
      if (!bears_on(group, *sample, rules, verdict)) continue;
      Suspect& suspect = by_place[{group.lane, group.site}];
      suspect.place = {group.lane, group.site};
      suspect.workers += group.count * share;
      suspect.convoy_share += group.is_convoy ? share : 0;
      suspect.convoy_lasts |=
          sample == captures.back() && group.is_convoy && group.blocked_for > rules.thresholds.wait;
      if (group.waits_for) suspect.waits.push_back(*group.waits_for);
    }
  }
  std::vector<Suspect> suspects;
  for (auto& [key, suspect] : by_place) {
    if (blamed && suspect.place == Place{blamed->lane, blamed->site})
      suspect.workers = bar_to_replace(suspect.workers);
    suspects.push_back(std::move(suspect));
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::workers);
  return suspects;
}

const Suspect* chief_suspect(const std::vector<Suspect>& suspects, const LaneObservation* lane,
                             Verdict verdict) {
  const auto is_in_lane = [&](const Suspect& suspect) { return !lane || suspect.place.lane == lane->name; };
  const auto largest = std::ranges::find_if(suspects, is_in_lane);
  if (largest == suspects.end()) return nullptr;
  if (largest->is_convoy()) return &*largest;

  // If these workers hold what others queue for, the queue tells the whole story: its site, the holder and
  // the holder's peer.
  const auto queue_behind = std::ranges::find_if(suspects, [&](const Suspect& other) {
    const auto wait = other.usual_wait();
    const bool may_be_blamed = verdict != Verdict::lane_limited || is_in_lane(other);
    return may_be_blamed && other.is_convoy() && wait && wait->holder &&
           wait->holder->lane == largest->place.lane;
  });
  return queue_behind == suspects.end() ? &*largest : &*queue_behind;
}

}  // namespace

const LaneObservation* find_lane(const Observation& pool, std::string_view name) {
  const auto found = std::ranges::find(pool.lanes, name, &LaneObservation::name);
  return found == pool.lanes.end() ? nullptr : &*found;
}

Evidence gather_evidence(const Samples& recent, const Rules& rules, Verdict verdict,
                         const std::optional<Culprit>& blamed) {
  Evidence evidence;
  for (const Sample& sample : recent) {
    if (sample.symptom == verdict) evidence.samples.push_back(&sample);
  }
  if (evidence.samples.empty()) evidence.samples.push_back(&recent.back());
  if (verdict == Verdict::healthy || verdict == Verdict::unknown) return evidence;

  const LaneObservation* lane = guiltiest_lane(evidence, verdict, blamed ? blamed->lane : "");
  const std::vector<Suspect> suspects = find_suspects(evidence, rules, verdict, blamed);
  if (const Suspect* chief = chief_suspect(suspects, lane, verdict)) {
    lane = find_lane(evidence.last().pool, chief->place.lane);
    evidence.culprit = {
        .lane = chief->place.lane, .site = chief->place.site, .waits_for = chief->usual_wait()};
    evidence.is_convoy = chief->is_convoy();
  }
  if (lane) {
    Culprit& culprit = evidence.culprit ? *evidence.culprit : evidence.culprit.emplace();
    culprit.lane = lane->name;
    culprit.origin = lane->origin;
    culprit.waits_in = lane->waits_in;
  }
  return evidence;
}

}  // namespace poolwatch::diagnosis
