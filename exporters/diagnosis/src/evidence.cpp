#include "evidence.hpp"

#include <algorithm>
#include <cstddef>

#include "suspects.hpp"
#include "symptom.hpp"

namespace poolwatch::diagnosis {
namespace {

/// How much of the verdict is this lane's doing. Workers count and queues only break ties, since in a pool
/// that grows slowly every lane queues behind the culprit.
double lane_score(const LaneObservation& lane, const Sample& sample, Verdict verdict) {
  const auto queued = static_cast<double>(lane.queued);
  if (verdict == Verdict::lane_limited) {
    const Refusals* refusals = find_refusals(sample, lane.name);
    return (is_held(lane, sample.pool) ? queued : 0) + (refusals ? static_cast<double>(refusals->count) : 0);
  }
  if (verdict == Verdict::stuck) return is_overdue(lane) ? in_seconds(lane.overdue_for) : 0;
  const double tie_break = 0.01 * queued / (queued + 1);
  return (verdict == Verdict::cpu_saturated ? lane.workers.running : lane.workers.blocked) + tie_break;
}

/// By lane, in the order of the last sample.
std::vector<double> mean_scores(const Evidence& evidence, Verdict verdict) {
  const std::vector<LaneObservation>& lanes = evidence.last().pool.lanes;
  std::vector<double> means(lanes.size());
  for (const Sample* sample : evidence.samples) {
    for (std::size_t i = 0; i < std::min(sample->pool.lanes.size(), lanes.size()); ++i) {
      if (verdict == Verdict::lane_limited && !is_limited(lanes[i], evidence.last())) continue;
      means[i] +=
          lane_score(sample->pool.lanes[i], *sample, verdict) / static_cast<double>(evidence.samples.size());
    }
  }
  return means;
}

const LaneObservation* worst_lane(const Evidence& evidence, Verdict verdict,
                                  const std::vector<Suspect>& suspects,
                                  const std::optional<Culprit>& blamed) {
  const std::vector<LaneObservation>& lanes = evidence.last().pool.lanes;
  const std::vector<double> scores = mean_scores(evidence, verdict);
  const auto score_of = [&](const LaneObservation& lane) {
    return scores[static_cast<std::size_t>(&lane - lanes.data())];
  };
  const auto has_convoy = [&](const LaneObservation& lane) {
    return std::ranges::any_of(suspects, [&](const Suspect& suspect) {
      return suspect.place.lane == lane.name && suspect.convoy_workers > 0;
    });
  };

  const auto worst = std::ranges::max_element(lanes, {}, score_of);
  if (worst == lanes.end() || score_of(*worst) == 0) return nullptr;
  const LaneObservation* culprit = blamed ? find_lane(evidence.last().pool, blamed->lane) : nullptr;
  if (!culprit || score_of(*culprit) == 0) return &*worst;
  const double bar = bar_to_replace(score_of(*culprit), has_convoy(*culprit) && has_convoy(*worst));
  return score_of(*worst) > bar ? &*worst : culprit;
}

/// Whether most of the workers queue for locks or permits, though perhaps for several in turn.
bool are_mostly_in_convoys(const std::vector<Suspect>& suspects) {
  double workers = 0;
  double in_convoys = 0;
  for (const Suspect& suspect : suspects) {
    workers += suspect.workers;
    in_convoys += suspect.convoy_workers;
  }
  return 2 * in_convoys > workers;
}

const Suspect* chief_suspect(const std::vector<Suspect>& suspects, const LaneObservation* lane,
                             Verdict verdict) {
  const auto is_in_lane = [&](const Suspect& suspect) { return !lane || suspect.place.lane == lane->name; };
  const auto largest = std::ranges::find_if(suspects, is_in_lane);
  if (largest == suspects.end()) return nullptr;
  if (largest->is_convoy) return &*largest;

  // If these workers hold what others queue for, that queue is blamed, since its wait also names the holder
  // and the holder's peer.
  const auto queue_behind = std::ranges::find_if(suspects, [&](const Suspect& other) {
    const bool may_be_blamed = verdict != Verdict::lane_limited || is_in_lane(other);
    return may_be_blamed && other.is_convoy && other.wait && other.wait->holder &&
           (largest->place.lane.empty() ? other.wait->holder == largest->place
                                        : other.wait->holder->lane == largest->place.lane);
  });
  return queue_behind == suspects.end() ? &*largest : &*queue_behind;
}

const Suspect* chief_convoy(const std::vector<Suspect>& suspects, const Suspect& chief, Verdict verdict) {
  if (chief.is_convoy) return &chief;
  if (verdict == Verdict::lane_limited || !are_mostly_in_convoys(suspects)) return nullptr;
  const auto in_same_lane = std::ranges::find_if(suspects, [&](const Suspect& suspect) {
    return suspect.convoy_workers > 0 && suspect.place.lane == chief.place.lane;
  });
  if (in_same_lane != suspects.end()) return &*in_same_lane;
  return &*std::ranges::max_element(suspects, {}, &Suspect::convoy_workers);
}

Culprit as_culprit(const Suspect& suspect) {
  return {.lane = suspect.place.lane,
          .site = suspect.place.site,
          .waits_for = suspect.wait,
          .callers = suspect.callers};
}

}  // namespace

const LaneObservation* find_lane(const Observation& pool, std::string_view name) {
  const auto found = std::ranges::find(pool.lanes, name, &LaneObservation::name);
  return found == pool.lanes.end() ? nullptr : &*found;
}

Evidence gather_evidence(const Samples& recent, const Rules& rules, Verdict verdict,
                         const std::optional<Culprit>& blamed) {
  Evidence evidence;
  bool follows_calm = false;
  for (const Sample& sample : recent) {
    if (sample.symptom == verdict) {
      // Where samples are few and far between, one calm one parts two incidents.
      if (follows_calm && sample.pool.own_stacks) evidence.samples.clear();
      evidence.samples.push_back(&sample);
      follows_calm = false;
    } else if (sample.symptom == Verdict::healthy) {
      follows_calm = true;
    }
  }
  if (evidence.samples.empty()) evidence.samples.push_back(&recent.back());
  if (verdict == Verdict::healthy || verdict == Verdict::unknown || verdict == Verdict::gc_paused)
    return evidence;

  const std::vector<Suspect> suspects = find_suspects(evidence, rules, verdict, blamed);
  const LaneObservation* lane = worst_lane(evidence, verdict, suspects, blamed);
  if (const Suspect* chief = chief_suspect(suspects, lane, verdict)) {
    lane = find_lane(evidence.last().pool, chief->place.lane);
    evidence.culprit = as_culprit(*chief);
    evidence.blames_listeners = chief->is_listener;
    evidence.has_many_peers = chief->has_many_peers;
    if (const Suspect* convoy = chief_convoy(suspects, *chief, verdict))
      evidence.convoy = as_culprit(*convoy);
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
