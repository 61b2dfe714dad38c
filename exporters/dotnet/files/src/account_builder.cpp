#include "account_builder.hpp"

#include <algorithm>

#include "model/thinning.hpp"

namespace poolwatch::dotnet::files {
namespace {

int severity(Verdict verdict) {
  if (verdict == Verdict::unknown) return 0;
  if (verdict == Verdict::healthy) return 1;
  return verdict == Verdict::compensating ? 2 : 3;
}

}  // namespace

void AccountBuilder::add(Time time, Observation seen) {
  if (!tracker_) tracker_.emplace(diagnosis::Rules{source_}, first_ = time);
  last_ = time;
  // Where the file tells nothing, there is no trouble to make an episode of.
  const bool is_blind = !seen.queued && !seen.workers && seen.exhausted_for == Duration() &&
                        !(seen.gc && seen.gc->longest_pause);
  if (is_blind) {
    tracker_->fail(time, "the file does not tell what the pool was doing");
  } else {
    tracker_->add({.time = time, .pool = seen});
  }
  keep_news();

  Findings findings = tracker_->findings();
  const Diagnosis& diagnosis = findings.diagnosis;
  std::vector<Spell>& spells = account_.spells;
  if (spells.empty() || spells.back().verdict != diagnosis.verdict) {
    const Time start = spells.empty() ? time : std::clamp(diagnosis.since, spells.back().start, time);
    if (!spells.empty() && spells.size() < most_kept) spells.back().end = start;
    if (!spells.empty() && spells.back().end == spells.back().start) spells.pop_back();
    if (spells.size() < most_kept && (spells.empty() || spells.back().verdict != diagnosis.verdict))
      spells.push_back({diagnosis.verdict, start, time});
  }
  if (spells.size() < most_kept) spells.back().end = time;

  // Until a vote has been taken, `healthy` is only the lack of one.
  const bool is_judged = findings.is_settled || diagnosis.verdict != Verdict::healthy;
  const Rank rank{is_judged ? severity(diagnosis.verdict) : -1, diagnosis.culprit && diagnosis.culprit->site,
                  seen.workers.has_value(), seen.queued.value_or(0),
                  seen.workers.value_or(WorkerStates()).blocked};
  if (rank < worst_) return;
  worst_ = rank;
  account_.worst = {.source = source_, .pool = std::move(seen), .findings = std::move(findings)};
}

void AccountBuilder::keep_news() {
  auto news = tracker_->take_news();
  if (!news) return;
  Timeline& kept = account_.timeline;
  kept.history.insert(kept.history.end(), news->history.begin(), news->history.end());
  if (kept.history.size() > 10 * most_points) kept.history = thinned(kept.history, step_for(last_ - first_));
  for (Episode& episode : news->episodes) {
    if (!episode.ongoing) kept.episodes.push_back(std::move(episode));
  }
  const auto length = [](const Episode& episode) { return episode.end - episode.start; };
  while (kept.episodes.size() > most_kept)
    kept.episodes.erase(std::ranges::min_element(kept.episodes, {}, length));
}

Account AccountBuilder::finish() && {
  if (!tracker_) throw FileError("it holds no reading of a thread pool");
  tracker_->stop(last_);
  keep_news();
  Timeline& timeline = account_.timeline;
  timeline.time = last_;
  timeline.step = std::max(step_for(last_ - first_), std::chrono::ceil<std::chrono::seconds>(source_.period));
  timeline.history = thinned(timeline.history, timeline.step);

  if (std::get<0>(*worst_) < 0) {
    account_.worst.findings.diagnosis = {
        .verdict = Verdict::unknown,
        .since = first_,
        .summary = "Unknown: the file covers too short a time for a verdict.",
        .advice = "Record for 10 s or more."};
    account_.spells = {{Verdict::unknown, first_, last_}};
  }
  return std::move(account_);
}

}  // namespace poolwatch::dotnet::files
