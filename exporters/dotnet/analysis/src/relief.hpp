#pragma once

#include <chrono>

#include "model/observation.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// What the relief assembly says of its lease and of the queue's delay.
class ReliefReports {
 public:
  void add(trace::Instant time, const trace::ReliefReported& report) {
    time_ = time;
    last_ = report;
  }

  /// Whether a capture with so many busy workers still shows the present. Relief makes threads so many that
  /// the budget allows few captures, but its true count of busy workers tells when one is out of date.
  bool bears_out(int busy_in_capture, Duration age) const {
    return is_held() && age < std::chrono::seconds(20) && last_.busy > last_.original_min_threads &&
           last_.busy <= 2 * busy_in_capture && busy_in_capture <= 2 * last_.busy;
  }

  /// Whether so many workers are busy that we must know where they are, in case they queue for a lock.
  bool carries_load(trace::Instant now) const {
    return is_held() && now - time_ < stays_fresh && last_.busy > 2 * last_.original_min_threads + 2;
  }

  void describe(trace::Instant now, Observation& seen) const {
    // The end of a lease is reported too, so silence means a long pause or lost events.
    constexpr std::chrono::seconds lease_stays_true{10};
    if (!is_held() || now - time_ > lease_stays_true) return;
    seen.relief = Relief{last_.limits.min_threads, last_.original_min_threads, last_.until};
    if (now - time_ < stays_fresh) seen.oldest_queued_age = last_.queue_delay;
  }

 private:
  static constexpr std::chrono::seconds stays_fresh{1};

  bool is_held() const { return last_.state == trace::LeaseState::held; }

  trace::Instant time_{};
  trace::ReliefReported last_;
};

}  // namespace poolwatch::dotnet::analysis
