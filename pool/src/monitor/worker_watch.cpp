#include "monitor/worker_watch.hpp"

namespace poolwatch::detail {
namespace {

using namespace std::chrono_literals;

/// Without /proc, a worker counts as asleep once its CPU clock has stood still this long. Throttling stops it
/// for less.
constexpr auto surely_asleep_after = 200ms;

/// Once the kernel has reported this many of a lane's workers asleep on one look, the lane is blocking and
/// not throttled, so a stopped CPU clock is proof enough for the others. A recheck corrects a mistake.
constexpr int enough_seen_asleep = 3;

/// Rechecks may read one CPU clock, and one file in /proc, for each of these spans of elapsed time.
constexpr auto time_per_clock_recheck = 125us;
constexpr auto time_per_kernel_recheck = 500us;

/// The same for looking up what a worker waits for. Unused budget accumulates, so that a burst is examined at
/// once.
constexpr control::Duration time_per_examination = 1ms;
constexpr control::Duration most_saved_for_examinations = 128 * time_per_examination;

}  // namespace

void WorkerWatch::look(Clock::time_point now, control::Duration elapsed, control::Census& census,
                       std::span<control::LaneCensus> lanes) {
  recheck_sleepers(elapsed, lanes);
  asleep_in_a_row_.assign(lanes.size(), 0);
  for (control::LaneCensus& lane : lanes) {
    lane.blocked_time += std::exchange(lane.asleep, 0) * elapsed;
    lane.runnable = lane.examined = lane.on_timer = 0;
    lane.ended = {};
  }
  futex_waiters_.clear();
  examining_budget_ = std::min(examining_budget_ + elapsed, most_saved_for_examinations);

  const auto workers = scheduler_.crew.workers();
  samples_.resize(workers.size());
  for (std::size_t index = 0; index < workers.size(); ++index) {
    Worker& worker = *workers[index];
    WorkerSample& last = samples_[index];
    Activity activity = worker.activity.load();
    if (activity.lane >= lanes.size()) activity = last.activity;  // A lane made during this tick.
    if (last.is_asleep) last.slept += elapsed;
    if (last.activity != activity && last.slept > 0ns) {
      lanes[last.activity.lane].ended.add(std::exchange(last.slept, {}));
    }
    const bool has_moved = std::exchange(last.activity, activity) != activity;
    const bool was_asleep = last.is_asleep && !has_moved;
    const WorkerView view{worker, last, lanes[activity.lane]};

    last.is_asleep = is_asleep(view, has_moved, elapsed);
    watch_deque(view, now);

    census.started += activity.items_started;
    census.completed += activity.items_started - activity.is_in_item;
    if (last.is_asleep) {
      follow_wait(view, was_asleep, elapsed);
      census.newly_asleep += was_asleep ? 0 : 1;
      census.declared_blocked += worker.wait.load() == Wait::declared ? 1 : 0;
    } else if (activity.is_in_item) {
      ++census.runnable;
      ++view.lane.runnable;
      census.woken += last.slept > 0ns ? 1 : 0;
    }
  }
  census.futex_waiters = futex_waiters_;
}

void WorkerWatch::follow_wait(WorkerView view, bool was_asleep, control::Duration elapsed) {
  WorkerSample& last = view.last;
  ++view.lane.asleep;
  last.asleep_for = was_asleep ? last.asleep_for + elapsed : 0ns;
  if (!was_asleep) {
    last.cause.reset();
  } else if (!last.cause) {
    examine(view);
  }
  if (!last.cause) return;
  ++view.lane.examined;
  if (last.cause->kind == os::WaitCause::Kind::timer) ++view.lane.on_timer;
  if (last.cause->kind == os::WaitCause::Kind::futex) {
    futex_waiters_.push_back({last.cause->address, last.activity.lane, last.asleep_for});
  }
}

void WorkerWatch::examine(WorkerView view) {
  if (!scheduler_.discipline.examines_waits || examining_budget_ < time_per_examination) return;
  examining_budget_ -= time_per_examination;
  const auto cause = platform_.wait_cause(view.worker.thread_id.load());
  if (view.worker.activity.load() == view.last.activity) view.last.cause = cause;
}

bool WorkerWatch::is_asleep(WorkerView view, bool has_moved, control::Duration elapsed) {
  const Wait wait = view.worker.wait.load();
  if (wait == Wait::hidden && !has_moved) return true;
  // The worker ends a hidden wait itself, unless it had left the item just before we marked it.
  if (wait == Wait::hidden) scheduler_.crew.end_hidden_wait(view.worker);

  if (wait == Wait::declared || !view.last.activity.is_in_item) {
    if (has_moved) charge_cpu_time(view);
    return wait == Wait::declared;
  }
  if (!has_fallen_asleep(view, has_moved, elapsed)) return false;
  scheduler_.crew.begin_hidden_wait(view.worker);
  return true;
}

bool WorkerWatch::has_fallen_asleep(WorkerView view, bool has_moved, control::Duration elapsed) {
  const control::Duration ran = charge_cpu_time(view);
  view.last.still_for = has_moved || ran > 0ns ? 0ns : view.last.still_for + elapsed;
  if (2 * ran > elapsed) return false;
  int& asleep_in_a_row = asleep_in_a_row_[view.last.activity.lane];
  const os::ThreadState state =
      asleep_in_a_row >= enough_seen_asleep ? os::ThreadState::asleep : ask_kernel(view);
  asleep_in_a_row = state == os::ThreadState::asleep ? asleep_in_a_row + 1 : 0;
  if (view.worker.activity.load() != view.last.activity) return false;  // It may merely have parked.
  return state == os::ThreadState::unknown ? view.last.still_for >= surely_asleep_after
                                           : state == os::ThreadState::asleep;
}

// A worker may wake and compute without leaving its item. Blocked workers are rechecked in turn, within a
// budget.
void WorkerWatch::recheck_sleepers(control::Duration elapsed, std::span<control::LaneCensus> lanes) {
  auto clock_readings = 1 + elapsed / time_per_clock_recheck;
  auto kernel_readings = 1 + elapsed / time_per_kernel_recheck;
  const auto workers = scheduler_.crew.workers();
  for (std::size_t seen = 0; seen < samples_.size() && clock_readings > 0 && kernel_readings > 0; ++seen) {
    if (++next_recheck_ >= samples_.size()) next_recheck_ = 0;
    WorkerSample& last = samples_[next_recheck_];
    const WorkerView view{*workers[next_recheck_], last, lanes[last.activity.lane]};
    if (!last.is_asleep || view.worker.wait.load() == Wait::none) continue;
    --clock_readings;
    if (charge_cpu_time(view) == 0ns) continue;
    last.cause.reset();  // It may have gone on to another wait.
    if (view.worker.wait.load() != Wait::hidden) continue;
    --kernel_readings;
    if (ask_kernel(view) != os::ThreadState::asleep) scheduler_.crew.end_hidden_wait(view.worker);
  }
}

os::ThreadState WorkerWatch::ask_kernel(WorkerView view) {
  const os::ThreadState state = platform_.thread_state(view.worker.thread_id.load());
  // A thread that has left its item may have retired, and then has no file to read.
  if (state == os::ThreadState::unknown && view.worker.activity.load() == view.last.activity) {
    ++state_failures_;
  }
  return state;
}

control::Duration WorkerWatch::charge_cpu_time(WorkerView view) {
  const os::ThreadId thread = view.worker.thread_id.load();
  if (std::exchange(view.last.tid, thread.tid) != thread.tid) view.last.cpu_time = {};
  const auto total = std::max(os::thread_cpu_time(thread).value_or(0ns), view.last.cpu_time);
  const auto ran = total - std::exchange(view.last.cpu_time, total);
  view.lane.cpu_time += ran;
  return ran;
}

void WorkerWatch::watch_deque(WorkerView view, Clock::time_point now) const {
  WorkerSample& last = view.last;
  if (!scheduler_.deques.may_have_work() || view.worker.deque.empty()) {
    last.oldest_child_since.reset();
    return;
  }
  const std::int64_t oldest = view.worker.deque.oldest_position();
  if (last.oldest_child != oldest || !last.oldest_child_since) last.oldest_child_since = now;
  last.oldest_child = oldest;
}

}  // namespace poolwatch::detail
