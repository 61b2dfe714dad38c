#include "trouble.hpp"

#include <algorithm>

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;
using trace::Instant;

/// A weak sign that a capture has cleared is not looked into again sooner.
constexpr Duration cleared_for = 30s;
/// A request that has long been blocked needs a capture only as often as one stays true.
constexpr Duration between_looks_at_a_hang = 2s;
/// Longer than any lock is held in passing.
constexpr Duration long_lock_wait = 500ms;

}  // namespace

void TroubleDetector::add(Instant time, const ProcessStats& process, const Pool& pool) {
  constexpr double much_of_a_processor = 0.3;     // A quota or a crowded machine may allow no more.
  constexpr double seconds_for_each_item = 0.02;  // Timers alone complete tens of items a second.
  if (last_cpu_ && time > last_cpu_->first) {
    const double processors =
        in_seconds(process.cpu.total() - last_cpu_->second) / in_seconds(time - last_cpu_->first);
    const bool is_alone =
        processors > std::max(much_of_a_processor, pool.completed_per_second() * seconds_for_each_item);
    ticks_of_lone_computing_ = is_alone ? ticks_of_lone_computing_ + 1 : 0;
  }
  last_cpu_ = {time, process.cpu.total()};

  if (!process.open_descriptors) return;
  constexpr double smallest_surge = 30;
  constexpr double share_learned_each_tick = 0.05;
  const auto open = static_cast<double>(*process.open_descriptors);
  const double usual = usual_descriptors_.value_or(open);
  if (open > usual + std::max(smallest_surge, usual / 5)) last_surge_ = time;
  usual_descriptors_ = std::min(open, usual + (open - usual) * share_learned_each_tick);
}

void TroubleDetector::add(const Capture& capture) {
  if (capture.has_passing_wait) {
    if (!has_seen_blocking_for(capture.time, {})) first_blocking_ = capture.time;
    last_blocking_ = capture.time;
  }
  last_look_ = {capture.time, capture.census.threads(), capture.has_passing_wait,
                capture.longest_awaited_wait || !capture.stacks->deadlocks.empty(),
                capture.census.busy.running > 0};
}

bool TroubleDetector::wants_stacks(Instant now, const Pool& pool, const LockWaits& locks) const {
  // With no counters, stacks are all that there is to judge by.
  if (!pool.has_fresh_tick(now) || pool.has_backlog(now) || pool.has_grown_for_blocking(now)) return true;
  if (const auto began = locks.oldest(); began && now - *began > long_lock_wait) {
    if (!last_look_ || last_look_->time < *began + long_lock_wait) return true;
  }
  constexpr int telling_ticks = 3;
  if (ticks_of_lone_computing_ >= telling_ticks &&
      (!last_look_ ||
       now - last_look_->time > (last_look_->found_running ? between_looks_at_a_hang : cleared_for))) {
    return true;
  }
  if (last_look_ && last_look_->found_blocking) return true;
  if (last_look_ && last_look_->found_hang) return now - last_look_->time > between_looks_at_a_hang;

  // With a high minimum the runtime adds workers for blocked ones, and gives no reason. The workers that hill
  // climbing adds come with a goal.
  const int threads = pool.threads().value_or(0);
  const bool has_many_workers = threads > std::max(2 * pool.processors() + 2, pool.highest_climb());
  // Blocking comes and goes. If one look that found none ended the looks, its time would be counted too low.
  if (has_many_workers && has_seen_blocking_for(now, {})) return true;
  if (!last_look_ || now - last_look_->time > cleared_for) return has_many_workers || has_old_worker_;
  return has_many_workers && threads > 3 * last_look_->threads / 2;
}

bool TroubleDetector::has_seen_blocking_for(Instant now, Duration time) const {
  return last_blocking_ && now - *last_blocking_ < cleared_for && now - first_blocking_ >= time;
}

bool TroubleDetector::has_connection_surge(Instant now) const {
  return last_surge_ && now - *last_surge_ < 2s;
}

}  // namespace poolwatch::dotnet::analysis
