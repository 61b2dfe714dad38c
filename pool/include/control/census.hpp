#pragma once

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <optional>
#include <span>

#include "poolwatch/options.hpp"

/// Policies: a census in, a decision out. No clock, thread or system call inside.
namespace poolwatch::control {

using Duration = std::chrono::nanoseconds;

/// Some items that blocked and have ended. An item's *wait* is all the time that it was seen asleep.
struct Waits {
  int count = 0;
  Duration total{};
  Duration shortest = Duration::max();

  void add(Duration wait) { add({1, wait, wait}); }
  void add(const Waits& more) {
    *this = {count + more.count, total + more.total, std::min(shortest, more.shortest)};
  }
  Duration mean() const { return count == 0 ? Duration() : total / count; }
};

struct LaneCensus {
  std::int64_t waiting = 0;    ///< New work that has not started.
  int in_flight = 0;           ///< New work between start and finish; bare items only under a limit.
  std::uint64_t finished = 0;  ///< Total of the same that has finished.
  int max_concurrency = 0;     ///< The limit that was set; 0 for none.
  Duration cpu_time{};         ///< Total.
  Duration blocked_time{};     ///< Total.

  int runnable = 0;  ///< Workers that are awake in this lane's items.
  int asleep = 0;    ///< Workers that are blocked in them.
  int examined = 0;  ///< Those of `asleep` whose cause has been looked up.
  int on_timer = 0;  ///< Those of `examined` that only wait for time to pass.
  Waits ended{};     ///< Since the last census.
};

/// An examined worker that sleeps on a futex, as those that wait for a mutex do.
struct FutexWaiter {
  std::uintptr_t address = 0;
  std::size_t lane = 0;
  Duration waited{};
};

/// What the monitor sees on one tick. It ticks every few milliseconds while work runs or waits, and once
/// after a declared wait begins, a limit changes or a thread retires. An idle pool has no ticks.
struct Census {
  Duration now{};  ///< Since the pool was made.
  int min_threads = 1;
  int max_threads = 1;
  int threads = 0;            ///< Workers that exist.
  int active = 0;             ///< Workers that are not parked, blocked ones included.
  bool work_waiting = false;  ///< One more active worker would find an item to run.
  std::uint64_t started = 0;  ///< Total of items.
  std::uint64_t completed = 0;
  Duration process_cpu_time{};  ///< Total. Read only if the Discipline asks for it.

  int declared_blocked = 0;  ///< Workers in Task::get or a BlockingScope.
  int newly_asleep = 0;      ///< Workers seen asleep in an item on this tick, and not on the last.
  int runnable = 0;          ///< Workers in an item and not asleep.
  int woken = 0;             ///< Those of `runnable` that have been asleep in the same item.
  std::span<const LaneCensus> lanes{};
  std::span<const FutexWaiter> futex_waiters{};
};

inline constexpr int unbounded = INT_MAX;

struct LaneLimit {
  int most = 0;  ///< Of new work in flight; 0 for no limit.
  /// If set, `most` is for all the lanes that name the same lane here, together.
  std::optional<std::size_t> shared_with{};
  bool is_in_doubt = false;  ///< The work that it holds back may have nothing else to wait for.
};

/// Its spans are good until the policy's next step.
struct Decision {
  int goal = 1;             ///< How many workers may be active, stand-ins left out.
  Reason reason{};          ///< Means something only when the goal differs from the last decision's.
  int ceiling = unbounded;  ///< How many may be active, stand-ins included.
  std::span<const LaneLimit> lane_limits{};    ///< By lane; empty for none.
  std::span<const std::uint8_t> lane_order{};  ///< Lane indices, the first to be served first; may be empty.
};

}  // namespace poolwatch::control
