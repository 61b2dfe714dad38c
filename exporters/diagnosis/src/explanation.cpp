#include "explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "advice.hpp"
#include "text/text.hpp"

namespace poolwatch::exporters {
namespace {

/// Under the `dotnet` policies every lane queues behind the guilty one, so a queue is no evidence: workers
/// are.
double guilt(const LaneStats& lane, const Stats& pool, Verdict verdict) {
  const auto queued = static_cast<double>(lane.queued);
  if (verdict == Verdict::lane_limited) return is_held(lane, pool) ? queued : 0;
  const double tie_break = 0.01 * queued / (queued + 1);
  return (verdict == Verdict::cpu_saturated ? lane.running : lane.blocked) + tie_break;
}

Evidence gather_evidence(Samples recent, Verdict verdict, const std::optional<Culprit>& suspect) {
  constexpr double benefit_of_incumbency = 1.5;
  const Sample* first = nullptr;
  const Sample* last = nullptr;
  std::vector<double> totals;
  for (const Sample& sample : recent) {
    if (sample.symptom != verdict) continue;
    if (!first) first = &sample;
    last = &sample;
    totals.resize(sample.pool.lanes.size());  // Lanes are only ever added, at the end.
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const LaneStats& lane = sample.pool.lanes[i];
      const bool is_suspect = suspect && suspect->lane == lane.name;
      totals[i] += guilt(lane, sample.pool, verdict) * (is_suspect ? benefit_of_incumbency : 1);
    }
  }
  return {*first, *last, static_cast<std::size_t>(std::ranges::max_element(totals) - totals.begin())};
}

std::string describe_workers(const Evidence& evidence, Verdict verdict) {
  const Stats& pool = evidence.last.pool;
  const LaneStats& lane = evidence.lane();
  const std::string place = (evidence.lane_index == 0 ? "the default lane" : printable(lane.name)) +
                            (lane.origin.empty() ? "" : " (" + printable(lane.origin) + ")");
  const std::string wait = lane.waits_in.empty() ? "" : ", waiting in " + printable(lane.waits_in);
  const auto workers = [&](int count) {
    return fmt::format("{} of {} {}", count, counted(pool.threads, "worker"), count == 1 ? "is" : "are");
  };

  if (verdict == Verdict::cpu_saturated) {
    return fmt::format("{} runnable on {}, {} in {}", workers(pool.running),
                       counted(pool.processor_count, "processor"), lane.running, place);
  }
  if (verdict == Verdict::lane_limited) {
    const std::string blocked =
        lane.blocked == 0 ? "" : " and " + counted(lane.blocked, "blocked worker") + wait;
    return fmt::format("{} is held at its {} limit of {}, with {} queued{}", place,
                       is_limit_set(lane) ? "set" : "discovered", lane.limit, counted(lane.queued, "item"),
                       blocked);
  }
  return fmt::format("{} blocked, {} in {}{}", workers(pool.blocked), lane.blocked, place, wait);
}

}  // namespace

std::string spoken(Duration duration) {
  const double seconds = in_seconds(duration);
  if (seconds < 0.01) return fmt::format("{:.1f} ms", seconds * 1000);
  if (seconds < 1) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

Diagnosis explain(Samples recent, Verdict verdict, Time since, const std::optional<Culprit>& suspect) {
  const Sample& now = recent.back();
  Diagnosis diagnosis{.verdict = verdict, .since = since};
  if (verdict == Verdict::healthy) {
    diagnosis.summary =
        fmt::format("Healthy: work starts without delay. {} of {} busy. CPU {:.0f}%.",
                    now.pool.threads - now.pool.idle, counted(now.pool.threads, "worker"), now.cpu_percent);
    diagnosis.advice = "If the service is slow, it is not the pool.";
    return diagnosis;
  }

  constexpr ByVerdict<std::string_view> headlines{
      {"", "Compensating", "Starved", "Lane limited", "At max threads", "CPU saturated"}};
  const Evidence evidence = gather_evidence(recent, verdict, suspect);
  const LaneStats& lane = evidence.lane();
  const std::string queue = is_unhealthy(verdict)
                                ? "Oldest queued item " + spoken(evidence.last.pool.oldest_queued_age)
                                : "No work waits";
  diagnosis.culprit = Culprit{lane.name, lane.origin, lane.waits_in};
  diagnosis.summary =
      fmt::format("{} for {}: {}. {}. CPU {:.0f}%.", headlines[verdict], spoken(now.time - since),
                  describe_workers(evidence, verdict), queue, now.cpu_percent);
  auto [text, threads_needed] = advise(evidence, verdict);
  diagnosis.advice = std::move(text);
  diagnosis.threads_needed = threads_needed;
  return diagnosis;
}

}  // namespace poolwatch::exporters
