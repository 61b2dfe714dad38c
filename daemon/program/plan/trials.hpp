#pragma once

#include <cstdint>

#include "plan/model.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch::plan {

/// How much is simulated to answer one question.
struct Effort {
  int runs = 0;       ///< Each from a cold start, with a seed of its own.
  Duration length{};  ///< For which requests arrive in each.
};

struct Outcome {
  Duration p99{};
  bool is_cut_short = false;  ///< The request at the p99 was still unanswered, so the true p99 is higher.
  int peak_threads = 0;
};

/// Simulates variants of one model against one target. A *trial* is several runs, and its p99 is over all of
/// their requests. Trials at the same traffic see the same requests, and no answer depends on timing.
class Trials {
 public:
  /// `rate` is the model's requests a second.
  Trials(double rate, Duration target) : rate_(rate), target_(target) {}

  /// `traffic` multiplies every rate, here and below.
  Effort effort(double traffic = 1) const;

  Outcome measure(const simulator::Scenario& scenario);

  /// Whether the p99 is within the target. It stops as soon as too many requests are late.
  bool meet_target(const simulator::Scenario& scenario, double traffic = 1);

 private:
  /// 1% of the requests that the trial expects. Known in advance, so that a trial can stop early.
  std::int64_t allowed_late(double traffic) const;

  double rate_;
  Duration target_;
  ThreadPool pool_{{.name = "plan"}};
};

}  // namespace poolwatch::plan
