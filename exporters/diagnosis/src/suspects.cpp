#include "suspects.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "symptom.hpp"

namespace poolwatch::diagnosis {
namespace {

/// A peer or a file is named if this share of the workers that wait for one wait for it.
constexpr double share_to_name = 0.75;

/// The part of a wait that may differ from worker to worker, although they all run the same code.
std::string& target_of(WaitsFor& wait) { return wait.kind == WaitKind::file ? wait.name : wait.peer; }

/// In a convoy a lock passes from thread to thread, and each holds it at the same place.
WaitsFor but_for_thread(WaitsFor wait) {
  wait.holder_thread.reset();
  return wait;
}

/// The workers at one site whose waits differ at most in their targets.
struct WaitTally {
  WaitsFor wait{};  ///< With an empty target.
  double workers = 0;
  std::map<std::string, double> workers_by_target{};

  /// Empty if no target is shared widely enough.
  std::string common_target() const {
    double total = 0;
    for (const auto& [target, count] : workers_by_target) total += count;
    for (const auto& [target, count] : workers_by_target) {
      if (count >= share_to_name * total) return target;
    }
    return {};
  }
};

class SiteTally {
 public:
  /// `share` is the capture's part of all the captures.
  void add(const StackGroup& group, const Stacks& capture, double share, bool has_lasted) {
    workers_ += group.count * share;
    if (std::exchange(last_capture_, &capture) != &capture) {  // Its largest group of that capture.
      callers_ = group.callers;
      is_listener_ = group.work == Work::listener;
      first_count_ = first_count_.value_or(group.count);
      last_count_ = group.count;
    }
    if (!group.waits_for) return;
    if (group.is_convoy) {
      convoy_share_ += share;
      convoy_lasts_ |= has_lasted;
      const int holders = group.waits_for->holder ? 1 : 0;
      if (group.waits_for->kind != WaitKind::task) convoy_workers_ += (group.count + holders) * share;
    }
    WaitsFor wait = *group.waits_for;
    const std::string target = std::exchange(target_of(wait), {});
    auto tally = std::ranges::find(waits_, but_for_thread(wait),
                                   [](const WaitTally& one) { return but_for_thread(one.wait); });
    if (tally == waits_.end()) tally = waits_.insert(tally, {wait});
    tally->wait = wait;
    tally->workers += group.count * share;
    if (!target.empty()) tally->workers_by_target[target] += group.count * share;
  }

  bool is_in(const Stacks& capture) const { return last_capture_ == &capture; }
  /// Listeners that were there all along have not caused what began later.
  bool is_settled_listener() const { return is_listener_ && last_count_ <= first_count_; }
  bool is_listener() const { return is_listener_; }

  Suspect as_suspect(Place place, const std::optional<WaitsFor>& blamed_wait) const {
    Suspect suspect{.place = std::move(place),
                    .workers = workers_,
                    .convoy_workers = convoy_workers_,
                    .is_convoy = convoy_lasts_ || convoy_share_ > 0.5,
                    .is_listener = is_listener_,
                    .callers = callers_};
    if (waits_.empty()) return suspect;
    // A wait with a holder says more. Among those, the named lock that was blamed before stays.
    const auto rank = [&](const WaitTally& tally) {
      const bool was_blamed = blamed_wait && !tally.wait.name.empty() && tally.wait.name == blamed_wait->name;
      return std::tuple(
          tally.wait.holder.has_value(),
          was_blamed ? bar_to_replace(tally.workers, tally.wait.holder.has_value()) : tally.workers);
    };
    const WaitTally& usual = *std::ranges::max_element(waits_, {}, rank);
    WaitsFor& wait = suspect.wait.emplace(usual.wait);
    target_of(wait) = usual.common_target();
    suspect.has_many_peers =
        wait.kind == WaitKind::socket && wait.peer.empty() && !usual.workers_by_target.empty();
    return suspect;
  }

 private:
  double workers_ = 0;
  double convoy_workers_ = 0;
  double convoy_share_ = 0;  ///< Of the captures.
  bool convoy_lasts_ = false;
  std::vector<WaitTally> waits_;

  const Stacks* last_capture_ = nullptr;
  std::vector<Caller> callers_;
  bool is_listener_ = false;
  std::optional<int> first_count_;
  int last_count_ = 0;
};

bool bears_on(const StackGroup& group, const Sample& sample, const Rules& rules, Verdict verdict) {
  if (group.is_dedicated && verdict != Verdict::stuck) return false;
  if (verdict == Verdict::compensating) return is_blocked_work(group);
  if (verdict == Verdict::cpu_saturated) return !group.waits_for && (group.site || !group.lane.empty());
  if (verdict != Verdict::stuck) return group.waits_for.has_value();
  const LaneObservation* lane = find_lane(sample.pool, group.lane);
  return is_stuck(group, *sample.stacks, rules.thresholds) || (lane && is_overdue(*lane));
}

/// The first sample with each capture.
std::vector<const Sample*> captures_in(const Evidence& evidence) {
  std::vector<const Sample*> captures;
  for (const Sample* sample : evidence.samples) {
    if (sample->stacks && (captures.empty() || captures.back()->stacks != sample->stacks))
      captures.push_back(sample);
  }
  return captures;
}

}  // namespace

double bar_to_replace(double workers, bool are_both_convoys) {
  // Workers drift from one overloaded lock to another and back, and both locks need fixing anyway.
  if (are_both_convoys) return 4 * workers + 8;
  // Up to one more is asked for, since small counts are mostly noise.
  return 1.5 * workers + std::min(workers, 1.0);
}

std::vector<Suspect> find_suspects(const Evidence& evidence, const Rules& rules, Verdict verdict,
                                   const std::optional<Culprit>& blamed) {
  const std::vector<const Sample*> captures = captures_in(evidence);
  std::map<std::pair<std::string, std::optional<Site>>, SiteTally> by_place;
  for (const Sample* sample : captures) {
    for (const StackGroup& group : sample->stacks->groups) {
      if (!bears_on(group, *sample, rules, verdict)) continue;
      const bool has_lasted = sample == captures.back() && group.blocked_for > rules.thresholds.wait;
      by_place[{group.lane, group.site}].add(group, *sample->stacks,
                                             1.0 / static_cast<double>(captures.size()), has_lasted);
    }
  }
  if (evidence.last().pool.own_stacks && !captures.empty()) {
    // Such captures are seconds apart, so a site that the last one lacks is one of the past.
    std::erase_if(by_place, [&](const auto& entry) { return !entry.second.is_in(*captures.back()->stacks); });
  }
  if (!std::ranges::all_of(by_place, [](const auto& entry) { return entry.second.is_listener(); }))
    std::erase_if(by_place, [](const auto& entry) { return entry.second.is_settled_listener(); });

  std::vector<Suspect> suspects;
  suspects.reserve(by_place.size());
  for (const auto& [place, tally] : by_place)
    suspects.push_back(
        tally.as_suspect({place.first, place.second}, blamed ? blamed->waits_for : std::nullopt));
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::workers);
  if (!blamed) return suspects;

  const auto culprit = std::ranges::find(suspects, Place{blamed->lane, blamed->site}, &Suspect::place);
  if (culprit == suspects.end()) return suspects;
  const auto first_it_beats = std::find_if(suspects.begin(), culprit, [&](const Suspect& rival) {
    return rival.workers <=
           bar_to_replace(culprit->workers, culprit->convoy_workers > 0 && rival.convoy_workers > 0);
  });
  std::rotate(first_it_beats, culprit, culprit + 1);
  return suspects;
}

}  // namespace poolwatch::diagnosis
