#include "vote.hpp"

#include <algorithm>

namespace poolwatch::diagnosis {
namespace {

// The gap between these two keeps a verdict from flapping.
constexpr double share_to_enter = 1.0 / 2;
constexpr double share_to_stay = 1.0 / 5;
/// While work waits, the reason that was given stays as long as it has this share of those votes.
constexpr double share_to_keep_reason = 1.0 / 3;

/// Half a period short, so that jitter does not change how many samples vote.
bool is_voter(const Sample& sample, const Samples& recent, const Rules& rules) {
  return recent.back().time - sample.time < rules.vote_window() - rules.source.period / 2;
}

}  // namespace

Verdict commonest(const Votes& votes, bool (*is_candidate)(Verdict)) {
  return std::ranges::max(all_verdicts, {},
                          [&](Verdict one) { return is_candidate(one) ? votes[one] : Duration::min(); });
}

Verdict vote(const Samples& recent, const Rules& rules, Verdict previous) {
  Votes votes;
  Duration waiting{};
  for (const Sample& sample : recent) {
    if (!is_voter(sample, recent, rules)) continue;
    votes[sample.symptom] += sample.weight;
    if (work_waits(sample.symptom)) waiting += sample.weight;
  }
  const auto wins = [&](Duration time, bool is_in_force) {
    const double share = in_seconds(time) / in_seconds(rules.vote_window());
    return is_in_force ? share >= share_to_stay : share > share_to_enter;
  };

  // First whether work waits, then why: a spell whose symptom wavers is one spell all the same.
  if (wins(waiting, work_waits(previous))) {
    // Any reason is better than none, so `unknown` has no such advantage.
    const bool previous_holds = work_waits(previous) && previous != Verdict::unknown &&
                                votes[previous] >= share_to_keep_reason * waiting;
    return previous_holds ? previous : commonest(votes, work_waits);
  }
  for (const Verdict verdict : {Verdict::stuck, Verdict::compensating}) {
    // A wait that is too short to win does not end what was in force before it.
    const bool is_in_force = verdict == previous && votes[verdict] > Duration();
    if (wins(votes[verdict] + (is_in_force ? waiting : Duration()), is_in_force)) return verdict;
  }
  return Verdict::healthy;
}

Time onset(const Samples& recent, const Rules& rules, Verdict verdict, const Diagnosis& previous) {
  // The vote comes late; the first sample with the symptom knows better.
  const auto first = std::ranges::find_if(recent, [&](const Sample& sample) {
    return sample.symptom == verdict && is_voter(sample, recent, rules);
  });
  if (first == recent.end()) return recent.back().time;
  const bool wait_began =
      work_waits(verdict) && (!work_waits(previous.verdict) || previous.verdict == Verdict::unknown);
  return std::max(first->time - (wait_began ? first->wait : Duration()), previous.since);
}

}  // namespace poolwatch::diagnosis
