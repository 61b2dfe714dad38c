#pragma once

#include <chrono>
#include <cstdint>
#include <span>

#include "poolwatch/options.hpp"

/// Policies: a census in, a decision out. No clock, thread or system call inside.
namespace poolwatch::control {

using Duration = std::chrono::nanoseconds;

struct LaneCensus {
  std::int64_t waiting = 0;    ///< New work that has not started.
  int in_flight = 0;           ///< New work between start and finish, awaits included.
  std::uint64_t finished = 0;  ///< Total of new work that has finished.
  int asleep = 0;              ///< Workers that are blocked in this lane's items.
  int max_concurrency = 0;     ///< The limit that was set; 0 for none.
  Duration cpu_time{};         ///< Total.
  Duration blocked_time{};     ///< Total.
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
  Duration process_cpu_time{};  ///< Total. Read for the .NET policies only.

  int declared_blocked = 0;  ///< Workers in Task::get or a BlockingScope.
  int newly_asleep = 0;      ///< Workers seen asleep in an item on this tick, and not on the last.
  int runnable = 0;          ///< Workers in an item and not asleep.
  std::span<const LaneCensus> lanes{};
};

struct Decision {
  int goal = 1;     ///< How many workers may be active.
  Reason reason{};  ///< Means something only when the goal differs from the last decision's.
};

}  // namespace poolwatch::control
