#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

namespace poolwatch {

/// Decides how many workers may be active at once.
enum class Policy {
  adaptive,          ///< Keeps `min_threads` workers runnable, however many are blocked.
  dotnet,            ///< .NET 9: starvation gate, hill climbing and cooperative blocking.
  dotnet_framework,  ///< The same without cooperative blocking.
};

/// Why the goal changed.
enum class Reason {
  warmup,
  initializing,
  climbing_move,
  stabilizing,
  starvation,
  thread_timed_out,
  cooperative_blocking,
  workers_blocked,
  workers_resumed,
  limits_changed,
};

/// "adaptive", "dotnet" or "dotnet-framework".
std::string_view to_string(Policy policy);
/// The enumerator's name.
std::string_view to_string(Reason reason);

/// Something that belongs in a log.
struct Event {
  enum class Kind {
    goal_changed,
    lane_limit_changed,  ///< The pool discovered, moved or lifted a lane's limit.
    thread_start_failed,
    thread_states_unreadable,  ///< /proc cannot be read. Reported once.
    unobserved_exception,
  };

  Kind kind{};
  std::string message{};  ///< One line for a person.
};

struct Options {
  std::string name = "default";
  Policy policy = Policy::adaptive;
  /// Workers that start without delay when there is work. 0: the processor count, at most `max_threads`.
  int min_threads = 0;
  /// 0: 1024 under `adaptive` and 32767 under the other policies, at least `min_threads`.
  int max_threads = 0;
  /// 0: what affinity and the cgroup's CPU quota allow.
  int processor_count = 0;
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(20);
  int max_dedicated_threads = 1024;
  /// Called from any thread, with no lock of the pool held. It must neither block nor throw.
  std::function<void(const Event&)> on_event{};
  /// Gets what escapes a bare `post`. Without it the process ends, as it would on a plain thread.
  std::function<void(std::exception_ptr)> on_exception{};
  /// Bytes of stack for each worker and dedicated thread, at least 128 KiB. 0: the system's (`ulimit -s`).
  std::size_t stack_size = 0;
};

struct LaneOptions {
  /// How much of the lane's work may be between start and finish at once. 0: no limit.
  int max_concurrency = 0;
};

/// What shutdown does about a dedicated thread, after asking it to stop.
enum class ThreadKind {
  foreground,  ///< Waits for it.
  background,  ///< Leaves it running.
};

}  // namespace poolwatch
