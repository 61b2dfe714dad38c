#pragma once

#include <deque>
#include <list>
#include <map>
#include <random>
#include <vector>

#include "control/adaptive_policy.hpp"

namespace adaptive_simulation {

using poolwatch::control::Duration;

struct Step {
  enum class Kind {
    compute,          ///< Shares the two processors.
    sleep,            ///< Blocks its worker.
    await,            ///< Holds no worker, and goes on as a continuation.
    use_dependency,   ///< Blocks for one of the dependency's permits, then while holding it.
    wait_for_signal,  ///< Blocks until a request has run `signal`.
    signal,
  };

  Kind kind{};
  Duration length{};
};

struct Load {
  std::vector<Step> steps{};
  double per_second = 0;
  bool is_random = false;  ///< Poisson arrivals and exponential lengths.
};

/// What a stretch of time showed of one lane.
struct Outcome {
  int completed = 0;
  double per_second = 0;
  Duration p99{};
  int peak_threads = 0;  ///< Of the whole pool.
  double mean_in_flight = 0;
};

/// Two processors and a pool under the adaptive policy, in virtual time. Equal seeds give equal runs.
class Simulator {
 public:
  static constexpr std::size_t lane_count = 3;

  explicit Simulator(unsigned seed = 1) : random_(seed) {}

  /// Replaces the lane's stream of arrivals.
  void set_load(std::size_t lane, Load load);
  void post(std::size_t lane, const std::vector<Step>& steps, int count);
  /// The newest waiter is served first, as unfairly as any mutex.
  void set_permits(int permits) { permits_ = permits; }
  /// Multiplies the time for which the dependency is used from now on.
  void set_slowdown(double factor) { slowdown_ = factor; }

  /// By lane.
  std::vector<Outcome> run_for(Duration length);

  int threads() const { return static_cast<int>(busy_.size() + parked_since_.size()); }
  int limit(std::size_t lane) const { return policy_.lane_limit(lane); }

 private:
  struct Request {
    std::size_t lane = 0;
    Duration arrived{};
    std::deque<Step> steps{};
    bool has_permit = false;
    bool is_marked_blocked = false;
  };
  struct Lane {
    Load load{};
    Duration next_arrival{};
    std::deque<Request> waiting{};
    std::deque<Request> continuations{};
    std::vector<Duration> latencies{};
  };

  void arrive();
  void advance_workers();
  bool advance(Request& request, Duration cpu_share);
  void dispatch();
  bool start_one();
  void tick();
  Duration draw(Duration mean, bool is_random);

  std::mt19937 random_;
  poolwatch::control::AdaptivePolicy policy_;
  Duration now_{};
  int goal_ = 2;
  int permits_ = 1;
  int permits_in_use_ = 0;
  double slowdown_ = 1;
  bool is_signalled_ = false;
  std::vector<Lane> lanes_{lane_count};
  std::vector<poolwatch::control::LaneCensus> censuses_{lane_count};
  std::list<Request> busy_;  ///< One for each active worker, the newest first.
  std::deque<Duration> parked_since_;
  std::multimap<Duration, Request> awaiting_;
};

}  // namespace adaptive_simulation
