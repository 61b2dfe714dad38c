#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "poolwatch/options.hpp"

/// A pool, its machine and its traffic, in virtual time.
namespace poolwatch::simulator {

using Duration = std::chrono::nanoseconds;

/// A log-normal time, or with no `sigma` a constant one.
struct Time {
  Duration median{};
  double sigma = 0;  ///< The standard deviation of its logarithm.

  static Time with_p99(Duration median, Duration p99);
};

/// What a wait does to its worker, and what ends it.
enum class Blocking {
  sleep,     ///< Blocks in a timer, without telling the pool.
  hidden,    ///< The same in anything else, such as a socket.
  declared,  ///< Blocks and tells the pool. Ends when a worker has run a completion item, as `.Result` does.
  hidden_task,  ///< The same without telling the pool.
  await,        ///< Gives its worker back, and goes on as a queued item.
};

struct Stage {
  enum class Action {
    compute,    ///< Shares the processors equally with all that compute.
    pause,      ///< Waits for `time`, which may be zero.
    hold,       ///< Waits for `resource`, then for `time` while holding it.
    next_item,  ///< Ends its item, and goes on at once as a child on the same worker.
  };

  Action action{};
  Time time{};
  Blocking blocking = Blocking::sleep;
  std::size_t resource = 0;  ///< An index into Scenario::resources.
  double chance = 1;
};

inline Stage compute(Time time) { return {.action = Stage::Action::compute, .time = time}; }
inline Stage pause(Time time, Blocking blocking = Blocking::sleep) {
  return {.action = Stage::Action::pause, .time = time, .blocking = blocking};
}
inline Stage hold(std::size_t resource, Time time, Blocking blocking = Blocking::sleep) {
  return {.action = Stage::Action::hold, .time = time, .blocking = blocking, .resource = resource};
}
inline Stage with_chance(double chance, Stage stage) {
  stage.chance = chance;
  return stage;
}

/// A lock, or so many permits.
struct Bottleneck {
  std::string name{};
  int capacity = 1;
  /// As std::mutex: its waiters sleep on one address, and a newcomer may take it ahead of them. Otherwise it
  /// is first come, first served.
  bool is_mutex = false;
};

/// Clients that give up after `time`. Their request then leaves the queue, or ends at its next step.
struct Impatience {
  Duration time{};
  double share = 1;  ///< Of the route's requests.
};

/// The requests of one route, which has a lane of its own.
struct Traffic {
  std::vector<Stage> stages{};
  double rate = 0;                       ///< Open loop: arrivals a second, whatever has been answered.
  bool is_even = false;                  ///< Equal gaps, not random (Poisson) ones.
  int clients = 0;                       ///< Closed loop: each asks again a moment after it is answered.
  int max_concurrency = 0;               ///< 0 for no limit.
  std::vector<Impatience> impatience{};  ///< The other clients wait for ever.
};

struct Scenario {
  /// A fixed pool is `adaptive` with equal limits.
  Policy policy = Policy::adaptive;
  int processors = 2;
  int min_threads = 0;  ///< 0: as in Options.
  int max_threads = 0;  ///< 0: as in Options.
  /// A route's arrivals and times depend on this and on the route's index, and never on the pool.
  std::uint32_t seed = 1;
  std::vector<Bottleneck> resources{};
  std::vector<Traffic> routes{};  ///< At most ThreadPool::max_lanes.
};

}  // namespace poolwatch::simulator
