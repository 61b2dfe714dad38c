#include "relief/narration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "diagnosis/phrases.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::relief {
namespace {

bool has_backlog(const trace::ReliefReported& report) {
  return report.queue_delay > std::chrono::milliseconds(80);
}

std::string with_commas(int number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", number / 1000, number % 1000);
}

const StackGroup* largest_blocked_group(const Stacks* stacks) {
  if (stacks == nullptr) return nullptr;
  const auto found = std::ranges::find_if(stacks->groups, [](const StackGroup& group) {
    return group.waits_for && !group.is_dedicated && group.work != Work::listener;
  });
  return found == stacks->groups.end() ? nullptr : &*found;
}

int count_workers(const Stacks& stacks) {
  int workers = 0;
  for (const StackGroup& group : stacks.groups) workers += group.is_dedicated ? 0 : group.count;
  return workers;
}

/// Empty if nothing hinders it.
std::string find_hindrance(const Progress& progress) {
  const trace::ReliefReported& report = progress.report;
  if (progress.is_silent) return "the process does not answer, so the lease lapses until it does";
  if (progress.objection) return "adding no threads: " + *progress.objection;
  if (!has_backlog(report)) return "";
  if (report.are_processors_full) return "adding no threads: the processors are full";
  if (report.limits.min_threads < progress.cap.threads) return "";
  const std::string& limit = progress.cap.limit;
  return "work still waits with the minimum at its cap, which is set by " +
         (limit.empty() ? "--max-threads" : limit);
}

std::string lasting_setting(const trace::ReliefReported& report) {
  // An idle pool's minimum is kept this far above its busy workers.
  constexpr int spare = 4;
  const bool is_under_load = report.busy >= report.original_min_threads &&
                             report.limits.min_threads > report.original_min_threads + spare;
  if (!is_under_load) return "";
  const int threads = (report.limits.min_threads + 9) / 10 * 10;
  return fmt::format(
      " The load is still there, so starvation will return. Until the blocking is fixed, call "
      "ThreadPool.SetMinThreads({0}, 1) at startup, or set DOTNET_ThreadPool_ForceMinWorkerThreads={0:#x}, "
      "which relief cannot raise.",
      threads);
}

}  // namespace

std::string describe_pool(const std::string& title, const Progress& progress, const Stacks* stacks) {
  const StackGroup* group = largest_blocked_group(stacks);
  const bool waits = has_backlog(progress.report);
  if (group == nullptr && !waits) return title + " has no work waiting.";
  if (stacks == nullptr) return title + " has work waiting.";
  if (group == nullptr) return title + " has work waiting, and no worker is seen to be blocked.";
  const bool is_placed = group->site || !group->lane.empty();
  const int workers = count_workers(*stacks);
  const bool is_starved = waits && 2 * group->count >= progress.report.busy;
  return fmt::format("{}{}: {} of {} {} blocked{}.", title, is_starved ? " is starved" : "", group->count,
                     text::counted(workers, "worker"), group->count == 1 ? "is" : "are",
                     is_placed ? " in " + diagnosis::phrase(Place{group->lane, group->site}) : "");
}

std::string describe_terms(Duration length, const Progress& progress) {
  const Cap& cap = progress.cap;
  return fmt::format("for {}, from {} up to at most {}{}", text::spoken(length),
                     with_commas(progress.report.original_min_threads), with_commas(cap.threads),
                     cap.limit.empty() ? "" : ", because of " + cap.limit);
}

std::string describe_ending(const Progress& progress) {
  const int original = progress.report.original_min_threads;
  switch (progress.ending.value_or(Ending::unconfirmed)) {
    case Ending::released:
      return fmt::format("The minimum is back at {}.{}", original,
                         progress.objection ? "" : lasting_setting(progress.report));
    case Ending::yielded:
      return "The service has set a minimum of its own, so relief has ended and leaves it.";
    case Ending::taken_over: return "Our lease lapsed, and another poolwatch has taken over.";
    case Ending::failed:
      return fmt::format("Relief failed inside the process, and put the minimum back at {}.", original);
    case Ending::process_ended: return "The process has ended.";
    case Ending::unconfirmed: break;
  }
  return fmt::format(
      "The process does not answer. It puts the minimum back at {} by itself, within 3 s of running.",
      original);
}

std::optional<std::string> HindranceNarrator::tell(Duration time, const Progress& progress) {
  // While a backlog drains, the processors are often full for a moment.
  constexpr std::chrono::seconds settles{1};
  if (std::string hindrance = find_hindrance(progress); hindrance != pending_) {
    pending_ = std::move(hindrance);
    pending_since_ = time;
  }
  if (pending_ == told_ || (time - pending_since_ < settles && !progress.objection)) return std::nullopt;
  told_ = pending_;
  return told_.empty() ? "adding threads again as they are needed" : told_;
}

std::optional<std::string> ProgressNarrator::tell(Duration time, const Progress& progress,
                                                  const Diagnosis& diagnosis) {
  // A verdict is a vote among the samples of the last few seconds, so it lags behind the start and a drain.
  constexpr std::chrono::seconds between_lines{3};
  const trace::ReliefReported& report = progress.report;
  const std::string threads = with_commas(report.threads) + (report.threads == 1 ? " thread" : " threads");
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) next_line_at_ = time + between_lines;
  if (has_backlog(report) && !waiting_since_) waiting_since_ = is_first ? Duration() : time;
  if (!has_backlog(report) && waiting_since_) {
    const Duration began = *std::exchange(waiting_since_, std::nullopt);
    if (began == Duration() || time - began >= std::chrono::seconds(1)) {
      next_line_at_ = time + between_lines;
      return fmt::format("drained after {:.1f} s, with {}", in_seconds(time - began), threads);
    }
  }

  const bool has_moved = report.threads > 2 * told_threads_ || 2 * report.threads < told_threads_;
  if (time < next_line_at_ || diagnosis.verdict == Verdict::unknown ||
      (diagnosis.verdict == told_verdict_ && !has_moved))
    return std::nullopt;
  next_line_at_ = time + between_lines;
  told_verdict_ = diagnosis.verdict;
  told_threads_ = report.threads;
  const bool has_site = diagnosis.culprit && diagnosis.culprit->site;
  return fmt::format("{}, with {}{}", to_string(diagnosis.verdict), threads,
                     has_site ? ", in " + diagnosis::phrase(*diagnosis.culprit->site) : "");
}

}  // namespace poolwatch::dotnet::relief
