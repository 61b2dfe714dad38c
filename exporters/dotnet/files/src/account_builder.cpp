#include "account_builder.hpp"

#include <algorithm>

#include "model/thinning.hpp"
#include "text/duration.hpp"

namespace poolwatch::dotnet::files {

using namespace std::chrono_literals;

void AccountBuilder::add(Time time, Observation seen, std::string_view doubt) {
  if (!tracker_) tracker_.emplace(diagnosis::Rules{source_}, first_ = time);
  last_ = time;
  tracker_->add({.time = time, .pool = seen});
  keep_news();

  auto [findings, severity, overrules_vote] = judge_moment(*tracker_, seen, source_.period, doubt);
  Diagnosis& diagnosis = findings.diagnosis;
  if (severity != Severity::doubtful && severity != Severity::lone_reading) advise_on_file(diagnosis);
  std::deque<Point>& history = account_.timeline.history;
  if (overrules_vote && !history.empty() && time - history.back().time < 1s)
    history.back().verdict = diagnosis.verdict;
  // The tracker dates its calm from before the moments that overruled it.
  const bool calm_returns = was_overruled_ && !is_unhealthy(diagnosis.verdict);
  if (severity == Severity::unjudged) {
    unjudged_for_ += source_.period;
  } else {
    extend_spells(diagnosis.verdict, calm_returns ? time : diagnosis.since, time);
    was_overruled_ = overrules_vote;
  }

  const Rank rank{.severity = severity,
                  .has_lasted = time > diagnosis.since,
                  .has_site = diagnosis.culprit && diagnosis.culprit->site,
                  .has_workers = seen.workers.has_value(),
                  .queued = seen.queued.value_or(0),
                  .blocked = seen.workers.value_or(WorkerStates()).blocked};
  if (worst_ && rank < *worst_) return;
  worst_ = rank;
  account_.worst = {.source = source_, .pool = std::move(seen), .findings = std::move(findings)};
}

void AccountBuilder::add_reading(Time time, Observation seen, std::string_view doubt) {
  if (tracker_ && time - last_ > diagnosis::Rules{source_}.evidence_window()) {
    extend_spells(Verdict::unknown, last_, time);
    tracker_->skip_to(time);
  }
  add(time, std::move(seen), doubt);
}

void AccountBuilder::extend_spells(Verdict verdict, Time since, Time time) {
  std::vector<Spell>& spells = account_.spells;
  if (spells.size() == most_kept) return;
  // A verdict is dated back to its first symptom, and so may leave next to nothing of the one before.
  const Time start = spells.empty() ? first_ : std::clamp(since, spells.back().start, time);
  if (!spells.empty() && spells.back().verdict != verdict) {
    spells.back().end = start;
    if (start - spells.back().start < 500ms) spells.pop_back();
  }
  if (spells.empty() || spells.back().verdict != verdict)
    spells.push_back({verdict, spells.empty() ? first_ : spells.back().end});
  spells.back().end = time;
}

/// The tracker's advice for `unknown` is for a process that can still be asked.
void AccountBuilder::advise_on_file(Diagnosis& diagnosis) const {
  if (diagnosis.verdict == Verdict::unknown) diagnosis.advice = advice_if_unknown_;
}

void AccountBuilder::keep_news() {
  auto news = tracker_->take_news();
  if (!news) return;
  Timeline& kept = account_.timeline;
  kept.history.insert(kept.history.end(), news->history.begin(), news->history.end());
  if (kept.history.size() > 10 * most_points) kept.history = thinned(kept.history, step_for(last_ - first_));
  for (Episode& episode : news->episodes) {
    advise_on_file(episode.diagnosis);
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

  // An episode of a second that left the file healthy was only items on their way to a worker.
  if (worst_->severity <= Severity::calm)
    std::erase_if(timeline.episodes, [](const Episode& episode) {
      return episode.end - episode.start >= 1s && episode.peaks.queued > 0;
    });
  if (worst_->severity == Severity::unjudged) {
    const Duration long_enough = std::max<Duration>(10s, diagnosis::Rules{source_}.evidence_window());
    account_.worst.findings.diagnosis = {.verdict = Verdict::unknown,
                                         .since = first_,
                                         .summary = "Unknown: the file shows the pool for " +
                                                    text::spoken(unjudged_for_) +
                                                    ", with no trouble, but that is too short for a verdict.",
                                         .advice = "Record for " + text::spoken(long_enough) + " or more."};
    account_.spells = {{Verdict::unknown, first_, last_}};
  }
  return std::move(account_);
}

}  // namespace poolwatch::dotnet::files
