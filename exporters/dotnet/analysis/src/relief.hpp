#pragma once

#include <optional>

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

  void describe(trace::Instant now, Observation& seen) const {
    // The end of a lease is reported too, so silence means a long pause or lost events.
    constexpr std::chrono::seconds lease_stays_true{10};
    constexpr std::chrono::seconds delay_stays_true{1};
    if (last_.state != trace::LeaseState::held || now - time_ > lease_stays_true) return;
    seen.relief = Relief{last_.limits.min_threads, last_.original_min_threads, last_.until};
    if (now - time_ < delay_stays_true) seen.oldest_queued_age = last_.queue_delay;
  }

 private:
  trace::Instant time_{};
  trace::ReliefReported last_;
};

}  // namespace poolwatch::dotnet::analysis
