#include "plan/trials.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <mutex>
#include <vector>

#include "poolwatch/parallel.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::plan {
namespace {

using namespace std::chrono_literals;
using Span = std::chrono::duration<double>;

constexpr double late_share = 0.01;

constexpr double fewest_runs = 4;
constexpr double usual_runs = 16;
constexpr Span shortest_run = 20s;
constexpr Span longest_run = 5min;
/// In a run of this many targets, a pool that is 5% too small falls one target behind.
constexpr double targets_in_a_run = 20;
/// What a trial may cost: the fewest and shortest runs at 2,000 requests a second.
constexpr double affordable_requests = 160'000;
/// A quiet service gets more runs, until its p99 rests on this many.
constexpr double fewest_requests = 500;

/// One cold start. Requests arrive for a time, and then those that are left get time to finish.
class Run {
 public:
  Run(simulator::Scenario scenario, int index, double traffic, Duration length, Duration grace)
      : routes_(scenario.routes),
        length_(length),
        end_(length + grace),
        pool_(varied(std::move(scenario), index, traffic)) {}

  bool is_over() const { return now_ >= end_; }

  /// Goes on for a slice of the time, and gives the requests that finished in it.
  std::vector<simulator::Latency> advance() {
    constexpr int slices = 20;
    if (now_ == length_) stop_arrivals();
    const Duration slice = std::min(length_ / slices, (now_ < length_ ? length_ : end_) - now_);
    now_ += slice;
    return pool_.run_for(slice);
  }

  const simulator::Simulator& pool() const { return pool_; }

 private:
  static simulator::Scenario varied(simulator::Scenario scenario, int index, double traffic) {
    scenario.seed = index + 1;
    for (simulator::Traffic& route : scenario.routes) route.rate *= traffic;
    return scenario;
  }

  void stop_arrivals() {
    for (std::size_t route = 0; route < routes_.size(); ++route) {
      routes_[route].rate = 0;
      pool_.set_traffic(route, routes_[route]);
    }
  }

  std::vector<simulator::Traffic> routes_;
  Duration length_;
  Duration end_;
  Duration now_{};
  simulator::Simulator pool_;
};

}  // namespace

Effort Trials::effort(double traffic) const {
  const double rate = rate_ * traffic;
  const Span affordable(affordable_requests / rate);
  const Span wanted = std::clamp<Span>(targets_in_a_run * target_, shortest_run, longest_run);
  // A multiple of today's traffic may get a shorter run, but never one with fewer requests.
  const Span length = std::clamp(affordable / fewest_runs, shortest_run / std::max(traffic, 1.0), wanted);
  const double runs = std::max(std::clamp(affordable / length, fewest_runs, usual_runs),
                               std::ceil(fewest_requests / rate / length.count()));
  return {static_cast<int>(runs), std::chrono::ceil<std::chrono::milliseconds>(length)};
}

std::int64_t Trials::allowed_late(double traffic) const {
  const auto [runs, length] = effort(traffic);
  return static_cast<std::int64_t>(late_share * rate_ * traffic * runs * Span(length).count());
}

Outcome Trials::measure(const simulator::Scenario& scenario) {
  struct Wait {
    Duration taken;
    bool is_unanswered;
  };
  std::mutex mutex;
  std::vector<Wait> waits;
  int peak_threads = 0;
  const auto add = [&](const std::vector<simulator::Latency>& requests, bool is_unanswered) {
    const std::lock_guard lock(mutex);
    for (const simulator::Latency& request : requests) waits.push_back({request.taken, is_unanswered});
  };

  const Effort trial = effort();
  parallel_for(pool_, 0, trial.runs, [&](int index) {
    Run run(scenario, index, 1, trial.length, std::max(trial.length, 2 * target_));
    while (!run.is_over()) add(run.advance(), false);
    add(run.pool().unfinished(), true);
    const std::lock_guard lock(mutex);
    peak_threads = std::max(peak_threads, run.pool().snapshot().peak_threads);
  });

  const auto at_p99 = waits.begin() + allowed_late(1);
  std::ranges::nth_element(waits, at_p99, std::greater(),
                           [](const Wait& wait) { return std::pair(wait.taken, wait.is_unanswered); });
  return {at_p99->taken, at_p99->is_unanswered, peak_threads};
}

bool Trials::meet_target(const simulator::Scenario& scenario, double traffic) {
  const Effort trial = effort(traffic);
  const std::int64_t allowed = allowed_late(traffic);
  std::atomic<std::int64_t> late = 0;
  parallel_for(pool_, 0, trial.runs, [&](int index) {
    if (late > allowed) return;
    Run run(scenario, index, traffic, trial.length, target_);
    while (!run.is_over()) {
      late += std::ranges::count_if(run.advance(),
                                    [this](const auto& request) { return request.taken > target_; });
      if (late > allowed) return;
    }
    late += std::ssize(run.pool().unfinished());
  });
  return late <= allowed;
}

}  // namespace poolwatch::plan
