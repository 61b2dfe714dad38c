#include "monitor/monitor.hpp"

#include <random>
#include <string>

#include "monitor/pace.hpp"

namespace poolwatch::detail {
namespace {

using namespace std::chrono_literals;

/// A longer gap means that the process was stopped, which is nobody's blocking.
constexpr auto longest_tick = 100ms;
/// The adaptive goal moves with every blocked worker. Its reports are this far apart.
constexpr auto goal_report_interval = 100ms;
/// Reading the quota takes a dozen files, and it seldom changes.
constexpr auto processor_count_interval = 5s;

std::variant<control::AdaptivePolicy, control::DotnetPolicy> make_policy(const Scheduler& scheduler,
                                                                         int processors) {
  if (scheduler.policy == Policy::adaptive) return control::AdaptivePolicy();
  const control::DotnetPolicy::Settings settings{.processors = processors,
                                                 .cooperative_blocking = scheduler.policy == Policy::dotnet,
                                                 .seed = std::random_device()()};
  return control::DotnetPolicy(settings, scheduler.crew.min_threads());
}

}  // namespace

Monitor::Monitor(Scheduler& scheduler, os::Platform& platform, Processors& processors)
    : scheduler_(scheduler),
      platform_(platform),
      processors_(processors),
      policy_(make_policy(scheduler, processors.count())),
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
  thread_ = platform_.start_thread({"pool-monitor"}, [this] { run(); });
}

void Monitor::run() {
  const os::ThreadId self = os::ThreadId::current();
  processors_.judge_by_this_thread();
  Pace pace;
  for (Clock::time_point last_tick = Clock::now();;) {
    const bool has_rung = scheduler_.doorbell.answer();
    if (stopping_.load() != 0) return;  // After answering, which would swallow the destructor's ring.
    const auto now = Clock::now();
    const auto elapsed = std::min<control::Duration>(now - std::exchange(last_tick, now), longest_tick);
    const control::Census census = tick(now, elapsed);
    pace.note(census, has_rung, scheduler_.policy == Policy::adaptive, os::thread_cpu_time(self).value());

    if (pace.is_awake()) {
      os::wait_while(stopping_, 0, now + pace.interval());
    } else if (census.active > 0 || !scheduler_.lanes.empty() || noted_goal_ != scheduler_.crew.goal()) {
      scheduler_.doorbell.listen(now + pace.interval());
    } else {
      scheduler_.doorbell.listen(std::nullopt);
      last_tick = Clock::now();
      os::wait_while(stopping_, 0, last_tick + Pace::alert);  // Leave the CPU to the worker that was woken.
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
  std::visit([&](auto& policy) { apply(policy, census); }, policy_);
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
    ages_[lane->id.index].new_work.observe(now, lane->new_work.flow());
    ages_[lane->id.index].continuations.observe(now, lane->continuations.flow());
  }

  const Crew& crew = scheduler_.crew;
  const int max_threads = crew.max_threads();
  control::Census census{.now = now - born_,
                         .min_threads = std::min(crew.min_threads(), max_threads),  // Both may be changing.
                         .max_threads = max_threads,
                         .threads = crew.threads(),
                         .active = crew.active(),
                         .work_waiting = scheduler_.has_work(),
                         .lanes = lanes_};
  if (scheduler_.policy != Policy::adaptive) census.process_cpu_time = os::process_cpu_time();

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

void Monitor::apply(control::AdaptivePolicy& policy, const control::Census& census) {
  const control::Decision decision = policy.step(census);
  scheduler_.crew.set_policy_goal(decision.goal);
  for (std::size_t lane = 0; lane < census.lanes.size(); ++lane) {
    note_lane_limit(scheduler_.lanes[lane], policy.lane_limit(lane));
  }
  scheduler_.lanes.begin_epoch(policy.lane_order());

  const int goal = scheduler_.crew.goal();
  if (decision.reason == Reason::limits_changed) {
    note_goal(goal, decision.reason);
  } else if (goal != noted_goal_ && census.now - goal_noted_at_ >= goal_report_interval) {
    goal_noted_at_ = census.now;
    note_goal(goal, goal > noted_goal_ ? Reason::workers_blocked : Reason::workers_resumed);
  }
}

void Monitor::apply(control::DotnetPolicy& policy, const control::Census& census) {
  const control::Decision decision = policy.step(census);
  scheduler_.crew.set_policy_goal(decision.goal);
  scheduler_.lanes.begin_epoch({});
  note_goal(decision.goal, decision.reason);
}

void Monitor::note_goal(int goal, Reason reason) {
  const int before = std::exchange(noted_goal_, goal);
  if (goal == before) return;
  ++adjustments_[reason];
  unreported_.push_back({.kind = Event::Kind::goal_changed,
                         .message = "thread goal " + std::to_string(before) + " -> " + std::to_string(goal) +
                                    " (" + std::string(to_string(reason)) + ')'});
}

void Monitor::note_lane_limit(LaneState& lane, int limit) {
  if (lane.slots.discovered.load() == limit) return;
  const int from = control::as_reported(lane.slots.discovered.exchange(limit));
  const int to = control::as_reported(limit);
  if (from == to) return;
  const auto text = [](int value) { return value == 0 ? "none" : std::to_string(value); };
  unreported_.push_back(
      {.kind = Event::Kind::lane_limit_changed,
       .message = "discovered limit of lane " + lane.id.name + ": " + text(from) + " -> " + text(to)});
}

}  // namespace poolwatch::detail
