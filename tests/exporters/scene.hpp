#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "diagnosis/tracker.hpp"

namespace poolwatch::diagnosis {

using namespace std::chrono_literals;

/// An imagined pool on two processors, sampled in virtual time. A test sets the lanes; the totals follow.
class Scene {
 public:
  static constexpr Time start{1'800'000'000s};

  explicit Scene(Growth growth = Growth::slowly, Duration wait_threshold = 100ms)
      : Scene({.growth = growth,
               .processors = 2,
               .min_threads = 2,
               .max_threads = 1000,
               .goal = 2,
               .workers = WorkerStates(),
               .thread_start_failures = 0,
               .thread_state_failures = 0,
               .lanes = {{.name = "default"},
                         {.name = "GET /report", .origin = "report.cpp:88", .waits_in = "hrtimer_nanosleep"},
                         {.name = "GET /ping", .origin = "ping.cpp:7"}}},
              {.thresholds = {.wait = wait_threshold}}) {}

  /// With no lanes, a test sets the pool's own figures.
  Scene(Observation first, const Rules& rules)
      : pool(std::move(first)), tracker(rules, start), period_(rules.source.period) {
    pool.queued = pool.queued.value_or(0);
    pool.completed = pool.completed.value_or(0);
    step(0s);
  }

  /// As a .NET process is seen: once a second, with no queue age, worker states, lanes or limits.
  static Scene of_counters(std::int64_t queued = 0) {
    return Scene({.growth = Growth::slowly, .processors = 2, .threads = 2, .queued = queued},
                 {.source = {.kind = SourceKind::dotnet, .period = 1s}});
  }

  LaneObservation& report() { return pool.lanes[1]; }
  LaneObservation& ping() { return pool.lanes[2]; }

  /// The queue's oldest item ages from now on.
  static void enqueue(LaneObservation& lane, std::int64_t count) {
    if (lane.queued == 0 || count == 0) lane.oldest_queued_age = {};
    lane.queued = count;
  }

  void stall(int workers = 2) {
    report().workers.blocked = workers;
    enqueue(report(), 40);
  }

  void release() {
    for (LaneObservation& lane : pool.lanes) {
      lane.workers = {};
      enqueue(lane, 0);
    }
  }

  /// Lets time pass, then takes one sample.
  void step(std::optional<Duration> length = std::nullopt) {
    const Duration time = length.value_or(period_);
    now += time;
    cpu_time_ += std::chrono::duration_cast<Duration>(time * busy_processors);
    pool.process = {.cpu = {.user = cpu_time_}};
    pool.http = std::make_shared<HttpStats>(HttpStats{.latencies = latencies});
    if (!pool.lanes.empty()) add_up_lanes(time);
    const auto capture = stacks && tracker.wants_stacks() ? std::make_shared<Stacks>(*stacks) : nullptr;
    const auto added = tracker.add({.time = now, .pool = pool, .stacks = capture});
    notices.insert(notices.end(), added.begin(), added.end());
    if (verdicts.empty() || verdict() != verdicts.back()) verdicts.push_back(verdict());
  }

  /// `before_each` gets the number of the sample.
  void run(
      Duration time, const std::function<void(int)>& before_each = [](int) {}) {
    for (int i = 0; i < time / period_; ++i) {
      before_each(i);
      step();
    }
  }

  Diagnosis diagnosis() const { return tracker.findings().diagnosis; }
  Verdict verdict() const { return tracker.verdict(); }
  Culprit blamed() const { return diagnosis().culprit.value_or(Culprit()); }
  std::string culprit() const { return blamed().lane; }
  std::deque<Episode> episodes() const { return tracker.timeline().episodes; }

  Observation pool;
  int idle = 0;
  std::optional<Stacks> stacks;  ///< What a capture would find.
  double busy_processors = 0.08;
  Latencies latencies;
  Time now = start;

  Tracker tracker;
  std::vector<Notice> notices;
  std::vector<Verdict> verdicts;  ///< Each that was shown, in turn.

 private:
  void add_up_lanes(Duration time) {
    WorkerStates workers;
    Duration oldest{};
    pool.queued = 0;
    for (LaneObservation& lane : pool.lanes) {
      if (lane.queued > 0) lane.oldest_queued_age += time;
      lane.blocked_time += lane.workers.blocked * time;
      workers.running += lane.workers.running;
      workers.blocked += lane.workers.blocked;
      *pool.queued += lane.queued;
      oldest = std::max(oldest, lane.oldest_queued_age);
    }
    pool.workers = workers;
    pool.oldest_queued_age = oldest;
    pool.threads = workers.active() + idle;
  }

  Duration period_;
  Duration cpu_time_{};
};

inline void PrintTo(Verdict verdict, std::ostream* out) { *out << to_string(verdict); }

}  // namespace poolwatch::diagnosis
