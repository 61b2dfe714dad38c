#include "signs.hpp"

#include <algorithm>

namespace poolwatch::dotnet {
namespace {

using namespace std::chrono_literals;

/// A queue that takes less to work off may be there only for the instant in which it was counted.
constexpr std::chrono::duration<double> least_backlog = 50ms;
/// Two of the shortest gaps between captures, and a tick.
constexpr auto capture_lasts = 4s;
/// A weak sign that a capture has cleared is not looked into again sooner.
constexpr auto cleared_for = 30s;
constexpr auto longest_idle = 22s;

}  // namespace

void Signs::add_tick(Clock::time_point now, const Counters& counters) {
  if (counters.ticks == latest_.ticks) return;
  const auto completed = static_cast<double>(counters.completed - latest_.completed);
  const bool has_rate = latest_.ticks > 0;
  const bool is_backlog =
      has_rate && static_cast<double>(counters.queued) > completed * (least_backlog / (now - latest_time_));
  backlog_since_ = is_backlog ? std::optional(backlog_since_.value_or(now)) : std::nullopt;
  if (counters.rises_for_blocking > latest_.rises_for_blocking) last_rise_ = now;
  latest_ = counters;
  latest_time_ = now;
}

void Signs::add_capture(const Capture& capture) { captured_ = {capture.time, capture.busy, capture.idle}; }

void Signs::add_threads(Clock::time_point now, const WorkerThreads& workers) {
  has_unmoved_worker_ = std::ranges::any_of(
      workers, [&](const auto& entry) { return now - entry.second.unmoved_since > longest_idle; });
}

std::optional<int> Signs::busy_workers() const {
  // Hill climbing parks the workers above its goal, even while work waits.
  const bool saw_backlog = captured_ && backlog_since_ && captured_->time >= *backlog_since_;
  if (latest_.goal) {
    // When it lowers the goal, a worker that is in an item stays there.
    const int seen_blocked = saw_backlog ? captured_->busy.blocked : 0;
    const bool is_recent = saw_backlog && latest_time_ - captured_->time < capture_lasts;
    return std::min(latest_.threads, std::max(*latest_.goal, is_recent ? seen_blocked : 0));
  }
  // The goal has not changed during the session, so neither has the number that are parked.
  return saw_backlog ? std::optional(std::max(0, latest_.threads - captured_->idle)) : std::nullopt;
}

std::optional<WorkerStates> Signs::captured_states(Clock::time_point now) const {
  if (latest_.threads == 0) return WorkerStates{};
  if (!captured_ || now - captured_->time > capture_lasts) return std::nullopt;
  const int blocked = std::min(captured_->busy.blocked, latest_.threads);
  return WorkerStates{std::min(captured_->busy.running, latest_.threads - blocked), blocked};
}

bool Signs::suspects_blocking(Clock::time_point now, int processors) const {
  if (has_backlog() || (last_rise_ && now - *last_rise_ < capture_lasts)) return true;
  if (captured_ && captured_->busy.blocked > 0) return true;

  // With a high minimum the runtime adds workers and gives no reason. Hill climbing alone stays below this.
  const bool has_many_workers = latest_.threads > 2 * processors + 2;
  if (!captured_ || now - captured_->time > cleared_for) return has_many_workers || has_unmoved_worker_;
  return has_many_workers && latest_.threads > 3 * (captured_->busy.active() + captured_->idle) / 2;
}

}  // namespace poolwatch::dotnet
