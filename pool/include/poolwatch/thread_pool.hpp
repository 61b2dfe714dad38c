#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <source_location>
#include <stop_token>
#include <string_view>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/coroutine_traits.hpp"
#include "poolwatch/lane.hpp"
#include "poolwatch/options.hpp"
#include "poolwatch/stats.hpp"
#include "poolwatch/task.hpp"

namespace poolwatch {

namespace detail {
class Pool;
class PoolLink;
struct Watching;
void spawn_task(LaneState& lane, TaskCore* task);
}  // namespace detail

/// Any thread may call any member. Callables may be move-only. Submitting never runs work inline, and
/// accepted work runs exactly once.
class ThreadPool {
 public:
  static constexpr int max_lanes = 256;
  static constexpr int thread_ceiling = 32767;
  static constexpr std::size_t smallest_stack = std::size_t{128} * 1024;

  /// Throws std::invalid_argument for a negative number, a minimum above the maximum or too small a stack.
  explicit ThreadPool(Options options = {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// shutdown() with no deadline.
  ~ThreadPool();

  /// New work in the default lane, first in, first out.
  template <class Function>
  void post(Function&& function, std::source_location where = std::source_location::current()) {
    default_lane_.post(std::forward<Function>(function), where);
  }

  /// On a worker, a child of the running item: it goes to that worker's deque, carries that item's lane and
  /// never waits for a limit. Anywhere else, post().
  template <class Function>
  void post_local(Function&& function, std::source_location where = std::source_location::current()) {
    detail::spawn(detail::Access::state(default_lane_),
                  detail::make_item(std::forward<Function>(function), where));
  }

  /// post_local(), returning a Task of the function's result.
  template <class Function>
  auto run(Function&& function, std::source_location where = std::source_location::current()) {
    return detail::start_task(std::forward<Function>(function), where, [this](detail::TaskCore* task) {
      detail::spawn_task(detail::Access::state(default_lane_), task);
    });
  }

  /// Runs the function on a thread of its own, outside the pool's limits and counts, and returns a Task of
  /// its result. It may take a std::stop_token, which shutdown triggers. Throws std::system_error at
  /// `max_dedicated_threads` or when no thread can be started.
  template <class Function>
  auto run_long(Function&& function, ThreadKind kind = ThreadKind::foreground,
                std::source_location where = std::source_location::current()) {
    detail::require_callable(function);
    auto body = [function = std::forward<Function>(function), stop = stop_token(),
                 place = take_dedicated_place()]() mutable {
      if constexpr (std::is_invocable_v<decltype(function), std::stop_token>) {
        return std::move(function)(std::move(stop));
      } else {
        return std::move(function)();
      }
    };
    static_assert(!detail::is_coroutine<std::invoke_result_t<decltype(body)>>,
                  "run_long cannot take a coroutine, which would leave its thread at the first await. Pass a "
                  "plain function that blocks, or co_spawn the coroutine on the pool's executor.");
    return detail::start_task(std::move(body), where,
                              [&](detail::TaskCore* task) { start_dedicated(task, kind); });
  }

  /// The lane of that name, made on first use; later calls leave its options as they are. Throws
  /// std::length_error past `max_lanes`, and std::invalid_argument for an empty name or a negative limit.
  Lane lane(std::string_view name, LaneOptions options = {},
            std::source_location where = std::source_location::current());
  std::optional<Lane> find_lane(std::string_view name) const;
  Lane default_lane() const { return default_lane_; }

  /// As in .NET: false, and no change, for a negative minimum, a maximum below 1, or a minimum above the
  /// maximum. A minimum of 0 is stored as 1, and a maximum above `thread_ceiling` as that.
  bool set_min_threads(int min);
  bool set_max_threads(int max);
  bool set_thread_limits(int min, int max);

  /// Reads the CPU quota and affinity again, as a busy pool does by itself every 5 s. A minimum that was left
  /// to default, and is still at it, follows. True if the count changed; never if `processor_count` was set.
  bool refresh_processor_count();

  Stats stats() const;

  /// Refuses new work from outside, asks dedicated threads to stop, and waits for all accepted work, whatever
  /// that submits, and foreground threads. False if the deadline came first; the work then goes on.
  /// Throws std::logic_error on one of the pool's own threads, which would wait for itself.
  bool shutdown(
      std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max());

 private:
  friend detail::Access;
  friend detail::Watching;
  /// Takes ownership. Tests use this to replace the operating system.
  explicit ThreadPool(detail::Pool& pool);

  std::stop_token stop_token() const;
  std::shared_ptr<void> take_dedicated_place();
  void start_dedicated(detail::Item* item, ThreadKind kind);

  std::unique_ptr<detail::Pool> pool_;
  Lane default_lane_;
  std::shared_ptr<detail::PoolLink> link_;
};

}  // namespace poolwatch
