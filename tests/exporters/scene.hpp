#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "diagnosis/tracker.hpp"

namespace poolwatch::exporters {

using namespace std::chrono_literals;

/// An imagined pool on two processors, sampled in virtual time. A test sets the lanes; the totals follow.
class Scene {
 public:
  static constexpr Time start{1'800'000'000s};

  explicit Scene(Policy policy = Policy::dotnet, Duration wait_threshold = 100ms)
      : pool{.policy = policy,
             .processor_count = 2,
             .min_threads = 2,
             .max_threads = 1000,
             .goal = 2,
             .adjustments = {{Reason::starvation, 0},
                             {Reason::workers_blocked, 0},
                             {Reason::workers_resumed, 0}},
             .lanes = {{.name = "default"},
                       {.name = "GET /report", .origin = "report.cpp:88", .waits_in = "hrtimer_nanosleep"},
                       {.name = "GET /ping", .origin = "ping.cpp:7"}}},
        tracker(Sample{.time = start, .pool = pool}, wait_threshold) {}

  LaneStats& report() { return pool.lanes[1]; }
  LaneStats& ping() { return pool.lanes[2]; }

  /// The queue's oldest item ages from now on.
  static void enqueue(LaneStats& lane, std::int64_t count) {
    if (lane.queued == 0 || count == 0) lane.oldest_queued_age = {};
    lane.queued = count;
  }

  void stall(int workers = 2) {
    report().blocked = workers;
    enqueue(report(), 40);
  }

  void release() {
    for (LaneStats& lane : pool.lanes) {
      lane.running = lane.blocked = 0;
      enqueue(lane, 0);
    }
  }

  /// Lets time pass, then takes one sample.
  void step(Duration time = sample_period) {
    now += time;
    cpu_time_ += std::chrono::duration_cast<Duration>(time * busy_processors);
    pool.running = pool.blocked = 0;
    pool.queued = 0;
    pool.oldest_queued_age = {};
    for (LaneStats& lane : pool.lanes) {
      if (lane.queued > 0) lane.oldest_queued_age += time;
      lane.blocked_time += lane.blocked * time;
      pool.running += lane.running;
      pool.blocked += lane.blocked;
      pool.queued += lane.queued;
      pool.oldest_queued_age = std::max(pool.oldest_queued_age, lane.oldest_queued_age);
    }
    pool.threads = pool.running + pool.blocked + pool.idle;
    const auto added = tracker.add({.time = now, .pool = pool, .cpu_time = cpu_time_, .requests = requests});
    notices.insert(notices.end(), added.begin(), added.end());
    if (verdict() != verdicts.back()) verdicts.push_back(verdict());
  }

  /// `before_each` gets the number of the sample.
  void run(
      Duration time, const std::function<void(int)>& before_each = [](int) {}) {
    for (int i = 0; i < time / sample_period; ++i) {
      before_each(i);
      step();
    }
  }

  Diagnosis diagnosis() const { return tracker.findings().diagnosis; }
  Verdict verdict() const { return tracker.verdict(); }
  std::string culprit() const { return diagnosis().culprit.value_or(Culprit()).lane; }
  std::deque<Episode> episodes() const { return tracker.timeline().episodes; }

  Stats pool;
  double busy_processors = 0.08;
  RequestDurations requests;
  Time now = start;

  Tracker tracker;
  std::vector<Notice> notices;
  std::vector<Verdict> verdicts{Verdict::healthy};  ///< Each that was shown, in turn.

 private:
  Duration cpu_time_{};
};

inline void PrintTo(Verdict verdict, std::ostream* out) { *out << to_string(verdict); }

}  // namespace poolwatch::exporters
