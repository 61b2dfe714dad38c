#include "moment.hpp"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::files {
namespace {

using namespace std::chrono_literals;

/// Null unless the last sample belongs to one.
const Episode* current_episode(const diagnosis::Tracker& tracker, Time now) {
  const std::deque<Episode>& episodes = tracker.episodes();
  return !episodes.empty() && episodes.back().end == now ? &episodes.back() : nullptr;
}

/// Two readings of a quiet pool may each count a few items on their way to a worker. That looks like one
/// wait.
bool is_passing_queue(const Episode& episode, const Findings& findings) {
  constexpr std::int64_t few_items = 4;
  return episode.diagnosis.verdict != Verdict::gc_paused && !findings.workers &&
         episode.peaks.queued <= few_items && findings.completed_per_second > 0;
}

bool counts_without_vote(const Episode& episode, const Findings& findings, const Observation& seen) {
  // A verdict that `poolwatch collect` recorded has won a vote already.
  if (seen.recorded_verdict && seen.recorded_verdict != Verdict::unknown) return true;
  return episode.end - episode.start >= 1s && !is_passing_queue(episode, findings);
}

/// What one reading shows that is too much to be an ordinary burst, as a clause. Empty if nothing is.
std::string trouble_in_reading(const Episode* episode, const Findings& findings, const Observation& seen) {
  constexpr std::int64_t ordinary_burst = 50;
  // The first reading has no rate, so only a queue that is long for a busy pool counts there.
  constexpr double busy_rate = 1000;
  const std::int64_t queued = seen.queued.value_or(0);
  const bool takes_a_second = static_cast<double>(queued) > findings.completed_per_second.value_or(busy_rate);
  if (queued > ordinary_burst && takes_a_second) return text::counted(queued, "item") + " queued";
  if (episode == nullptr || episode->diagnosis.verdict != Verdict::gc_paused || !seen.gc) return "";
  return fmt::format("the garbage collector stopping every thread for {:.0f}% of the time",
                     seen.gc->pause_percent.value_or(0));
}

Severity severity_of_vote(const Findings& findings) {
  const Verdict verdict = findings.diagnosis.verdict;
  if (verdict == Verdict::unknown) return Severity::blind;
  if (verdict == Verdict::healthy) return findings.is_settled ? Severity::calm : Severity::unjudged;
  return verdict == Verdict::compensating ? Severity::hidden_blocking : Severity::trouble;
}

}  // namespace

Moment judge_moment(const diagnosis::Tracker& tracker, const Observation& seen, Duration period,
                    std::string_view doubt) {
  Findings findings = tracker.findings();
  const auto overrule = [&](Severity severity, Diagnosis diagnosis) {
    findings.diagnosis = std::move(diagnosis);
    return Moment{.findings = std::move(findings), .severity = severity, .overrules_vote = true};
  };
  const Severity voted = severity_of_vote(findings);
  if (voted == Severity::trouble) return {std::move(findings), voted};

  const Episode* episode = current_episode(tracker, findings.time);
  const bool counts = episode != nullptr && counts_without_vote(*episode, findings, seen);
  const bool has_wait = episode != nullptr && seen.queued > 0 && (counts || findings.is_settled);
  if (voted == Severity::blind && has_wait && (!counts || episode->diagnosis.verdict == Verdict::unknown))
    return {std::move(findings), Severity::unexplained};
  if (counts) return overrule(Severity::outvoted, episode->diagnosis);

  const std::string trouble = period > 1s ? trouble_in_reading(episode, findings, seen) : "";
  if (!trouble.empty()) {
    return overrule(
        Severity::lone_reading,
        {.verdict = Verdict::unknown,
         .since = findings.time,
         .summary = fmt::format(
             "Unknown: a reading shows {}, but readings {} apart do not tell how long work waited.", trouble,
             text::spoken(period)),
         .advice = "Record each second, as with `dotnet-counters collect --refresh-interval 1`."});
  }
  if (findings.diagnosis.verdict != Verdict::healthy || doubt.empty()) return {std::move(findings), voted};
  return overrule(Severity::doubtful,
                  {.verdict = Verdict::unknown,
                   .since = findings.diagnosis.since,
                   .summary = fmt::format("Unknown: {}.", doubt),
                   .advice = "Record again with `poolwatch collect`, or with `dotnet-trace collect`."});
}

}  // namespace poolwatch::dotnet::files
