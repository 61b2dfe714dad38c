#include "monitor/monitor.hpp"

#include <algorithm>
#include <random>
#include <string>

#include "monitor/pace.hpp"

namespace poolwatch::detail {
namespace {

using namespace std::chrono_literals;

/// A longer gap means that the process was stopped, and must not count as time that workers were blocked.
constexpr auto longest_tick = 100ms;
/// With stand-ins the goal moves with every blocked worker. Its reports are this far apart.
constexpr auto goal_report_interval = 100ms;
/// Reading the quota takes a dozen files, and it seldom changes.
constexpr auto processor_count_interval = 5s;

}  // namespace

Monitor::Monitor(Policy policy, Scheduler& scheduler, os::Platform& platform, Processors& processors)
    : scheduler_(scheduler),
      platform_(platform),
      processors_(processors),
      controller_(control::make_controller(
          {policy, processors.count(), scheduler.crew.min_threads(), std::random_device()()})),
      noted_goal_(scheduler.crew.goal()),
      watch_(scheduler, platform) {
  for (int reason = 0; reason <= static_cast<int>(Reason::limits_changed); ++reason) {
    adjustments_[static_cast<Reason>(reason)] = 0;
  }
}

Monitor::~Monitor() {
  stopping_.store(1);
  os::wake_all(stopping_);
  scheduler_.doorbell.ring();
  thread_.join();
}

void Monitor::start() {
  thread_ = platform_.start_thread({"pool-monitor"}, [this] {
    while (stopping_.load() == 0) {
      try {
        run();
      } catch (const std::bad_alloc&) {
        // The last decision stands until there is memory again.
        os::wait_while(stopping_, 0, Clock::now() + Pace::slow);
      }
    }
  });
}

void Monitor::run() {
  const os::ThreadId self = os::ThreadId::current();
  platform_.use_this_thread_as_reference();
  Pace pace;
  for (Clock::time_point last_tick = Clock::now();;) {
    const bool has_rung = scheduler_.doorbell.reset();
    if (stopping_.load() != 0) return;  // After reset(), which may clear the destructor's ring.
    const auto now = Clock::now();
    const auto elapsed = std::min<control::Duration>(now - std::exchange(last_tick, now), longest_tick);
    const control::Census census = tick(now, elapsed);
    pace.note(census, has_rung, scheduler_.discipline.has_stand_ins, os::thread_cpu_time(self).value());

    if (pace.is_awake()) {
      os::wait_while(stopping_, 0, now + pace.interval());
    } else if (census.active > 0 || !scheduler_.lanes.empty() || noted_goal_ != scheduler_.crew.goal()) {
      scheduler_.doorbell.wait(now + pace.interval());
    } else {
      scheduler_.doorbell.wait(std::nullopt);
      last_tick = Clock::now();
      os::wait_while(stopping_, 0, last_tick + Pace::fast);  // Leave the CPU to the worker that was woken.
    }
  }
}

control::Census Monitor::tick(Clock::time_point now, control::Duration elapsed) {
  if (now - processors_read_at_ >= processor_count_interval) {
    processors_read_at_ = now;
    processors_.refresh(scheduler_.crew);
  }
  scheduler_.lanes.drop_revoked();
  std::unique_lock lock(mutex_);
  const control::Census census = take_census(now, elapsed);
  apply(controller_(census), census.now);
  lock.unlock();

  scheduler_.crew.notify_if_work();
  for (const Event& event : unreported_) scheduler_.events->report(event);
  unreported_.clear();
  for (const Event& event : scheduler_.crew.take_events()) scheduler_.events->report(event);
  return census;
}

control::Census Monitor::take_census(Clock::time_point now, control::Duration elapsed) {
  const auto lanes = scheduler_.lanes.all();
  lanes_.resize(lanes.size());
  ages_.resize(lanes.size());
  for (const LaneState* lane : lanes) {
    control::LaneCensus& census = lanes_[lane->id.index];
    census.waiting = lane->waiting_work();
    census.in_flight = lane->slots.taken();
    census.finished = lane->slots.finished();
    census.max_concurrency = lane->slots.max_concurrency.load();
    ages_[lane->id.index].new_work.observe(now, lane->new_work.totals());
    ages_[lane->id.index].continuations.observe(now, lane->continuations.totals());
  }

  const Crew& crew = scheduler_.crew;
  const int max_threads = crew.max_threads();
  control::Census census{.now = now - created_at_,
                         .min_threads = std::min(crew.min_threads(), max_threads),  // Both may be changing.
                         .max_threads = max_threads,
                         .threads = crew.threads(),
                         .active = crew.active(),
                         .work_waiting = scheduler_.has_work(),
                         .lanes = lanes_};
  if (scheduler_.discipline.reads_process_cpu) census.process_cpu_time = os::process_cpu_time();

  const bool had_failed = watch_.state_failures() > 0;
  watch_.look(now, elapsed, census, lanes_);
  if (!had_failed && watch_.state_failures() > 0) {
    unreported_.push_back({.kind = Event::Kind::thread_states_unreadable,
                           .message =
                               "cannot read thread states in /proc/self/task; while that lasts, a wait "
                               "that is not declared takes 200 ms to notice"});
  }
  return census;
}

void Monitor::apply(const control::Decision& decision, control::Duration now) {
  scheduler_.crew.apply(decision);
  note_lane_limits(decision.lane_limits);
  scheduler_.lanes.set_discovered_limits(decision.lane_limits);
  scheduler_.lanes.begin_epoch(decision.lane_order);

  if (!scheduler_.discipline.has_stand_ins) return note_goal(decision.goal, decision.reason);
  const int goal = scheduler_.crew.goal();
  if (decision.reason == Reason::limits_changed) {
    note_goal(goal, decision.reason);
  } else if (goal != noted_goal_ && now - goal_noted_at_ >= goal_report_interval) {
    goal_noted_at_ = now;
    note_goal(goal, goal > noted_goal_ ? Reason::workers_blocked : Reason::workers_resumed);
  }
}

void Monitor::note_goal(int goal, Reason reason) {
  const int before = std::exchange(noted_goal_, goal);
  if (goal == before) return;
  ++adjustments_[reason];
  unreported_.push_back({.kind = Event::Kind::goal_changed,
                         .message = "thread goal " + std::to_string(before) + " -> " + std::to_string(goal) +
                                    " (" + std::string(to_string(reason)) + ')'});
}

void Monitor::note_lane_limits(std::span<const control::LaneLimit> limits) {
  const auto text = [](int limit) { return limit == 0 ? "none" : std::to_string(limit); };
  for (std::size_t index = 0; index < limits.size(); ++index) {
    const LaneState& lane = scheduler_.lanes[index];
    const int from = lane.slots.discovered();
    // Lanes that share a limit are reported once, under their leader's name.
    if (from == limits[index].most || lane.slots.is_follower() ||
        limits[index].shared_with.value_or(index) != index)
      continue;
    const auto sharers = std::ranges::count(limits, std::optional(index), &control::LaneLimit::shared_with);
    const std::string others = sharers > 1 ? " and " + std::to_string(sharers - 1) + " more, together" : "";
    unreported_.push_back({.kind = Event::Kind::lane_limit_changed,
                           .message = "discovered limit of lane " + lane.id.name + others + ": " +
                                      text(from) + " -> " + text(limits[index].most)});
  }
}

}  // namespace poolwatch::detail
