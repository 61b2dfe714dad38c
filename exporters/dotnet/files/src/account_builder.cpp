#include "account_builder.hpp"

#include <algorithm>

#include "model/thinning.hpp"
#include "text/duration.hpp"

namespace poolwatch::dotnet::files {
namespace {

/// Any moment that tells something counts for more than one that tells nothing.
enum Severity : int { blind, unjudged, calm, hidden_blocking, trouble };

Severity severity_of(const Findings& findings) {
  const Verdict verdict = findings.diagnosis.verdict;
  if (verdict == Verdict::unknown) return blind;
  // Until a vote has been taken, `healthy` is only the lack of one.
  if (verdict == Verdict::healthy) return findings.is_settled ? calm : unjudged;
  return verdict == Verdict::compensating ? hidden_blocking : trouble;
}

}  // namespace

void AccountBuilder::add(Time time, Observation seen) {
  if (!tracker_) tracker_.emplace(diagnosis::Rules{source_}, first_ = time);
  last_ = time;
  tracker_->add({.time = time, .pool = seen});
  keep_news();

  Findings findings = tracker_->findings();
  const Diagnosis& diagnosis = findings.diagnosis;
  const Severity severity = severity_of(findings);
  if (severity != unjudged) extend_spells(diagnosis, time);
  if (severity == unjudged) unjudged_for_ += source_.period;

  // The first moment of a verdict has lasted for no time, so it tells least.
  const Rank rank{severity,
                  time > diagnosis.since,
                  diagnosis.culprit && diagnosis.culprit->site,
                  seen.workers.has_value(),
                  seen.queued.value_or(0),
                  seen.workers.value_or(WorkerStates()).blocked};
  if (rank < worst_) return;
  worst_ = rank;
  account_.worst = {.source = source_, .pool = std::move(seen), .findings = std::move(findings)};
}

void AccountBuilder::extend_spells(const Diagnosis& diagnosis, Time time) {
  std::vector<Spell>& spells = account_.spells;
  if (spells.size() == most_kept) return;
  // A verdict is dated back to its first symptom, and so may leave next to nothing of the one before.
  const Time start = spells.empty() ? first_ : std::clamp(diagnosis.since, spells.back().start, time);
  if (!spells.empty() && spells.back().verdict != diagnosis.verdict) {
    spells.back().end = start;
    if (start - spells.back().start < std::chrono::milliseconds(500)) spells.pop_back();
  }
  if (spells.empty() || spells.back().verdict != diagnosis.verdict)
    spells.push_back({diagnosis.verdict, spells.empty() ? first_ : spells.back().end});
  spells.back().end = time;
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

  if (std::get<0>(*worst_) == unjudged) {
    account_.worst.findings.diagnosis = {.verdict = Verdict::unknown,
                                         .since = first_,
                                         .summary = "Unknown: the file shows the pool for " +
                                                    text::spoken(unjudged_for_) +
                                                    ", with no trouble, but that is too short for a verdict.",
                                         .advice = "Record for 10 s or more."};
    account_.spells = {{Verdict::unknown, first_, last_}};
  }
  if (account_.worst.findings.diagnosis.advice.empty())
    account_.worst.findings.diagnosis.advice = "Record again with `dotnet-trace collect`, and let it finish.";
  return std::move(account_);
}

}  // namespace poolwatch::dotnet::files
