#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>

#include "poolwatch/detail/scheduling.hpp"
#include "poolwatch/task.hpp"

namespace poolwatch {

/// Thrown at whoever submits from outside to a pool that is shutting down. The work did not run and never
/// will.
class PoolStopped : public std::runtime_error {
 public:
  PoolStopped() : std::runtime_error("poolwatch: the pool is shutting down and takes no new work") {}
};

/// A named kind of work, with its own counters and optional limit. A cheap handle, good on any thread for as
/// long as its pool lives.
///
/// What is submitted here is new work and waits for the limit, even if the caller runs in this lane. To start
/// a child on the caller's own slot, use ThreadPool::run or post_local.
class Lane {
 public:
  template <class Function>
  void post(Function&& function, std::source_location where = std::source_location::current()) const {
    detail::submit(*state_, detail::make_item(std::forward<Function>(function), where));
  }

  /// Returns a Task of the function's result.
  template <class Function>
  auto run(Function&& function, std::source_location where = std::source_location::current()) const {
    return detail::start_task(std::forward<Function>(function), where,
                              [this](detail::TaskCore* task) { detail::submit(*state_, task); });
  }

  const std::string& name() const;

  /// 0 lifts the limit; work that has started goes on. False, and no change, for a negative number.
  bool set_max_concurrency(int limit) const;

  friend bool operator==(const Lane&, const Lane&) = default;

 private:
  friend detail::Access;
  explicit Lane(detail::LaneState* state) : state_(state) {}

  detail::LaneState* state_;
};

}  // namespace poolwatch
