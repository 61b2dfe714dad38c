#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/task_state.hpp"

namespace poolwatch {

/// The result of work that has been started. Copies share the result, and any thread may wait for it.
/// An exception that nobody asks for is counted and reported when the last copy goes.
template <class T = void>
class Task {
 public:
  /// Empty, like one that was moved from: it may only be assigned to or destroyed.
  Task() = default;
  Task(const Task& other) noexcept : state_(other.state_) {
    if (state_) state_->retain();
  }
  Task(Task&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Task& operator=(Task other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Task() {
    if (state_) state_->release();
  }

  bool is_done() const noexcept { return state_->is_done(); }

  /// Runs the task here if it is still in the calling worker's deque. Otherwise waits, and tells the pool.
  void wait() const { state_->wait(); }

  /// Waits, tells the pool, and never runs the task. True if it ended in time.
  bool wait_for(std::chrono::nanoseconds timeout) const { return state_->wait_for(timeout); }

  /// wait(), then a reference to the value, or the task's exception.
  decltype(auto) get() const& {
    wait_and_rethrow();
    if constexpr (!std::is_void_v<T>) return std::as_const(*state_->value);
  }

  /// The same by value. A value that cannot be copied is moved out, so only one caller can have it.
  T get() && {
    wait_and_rethrow();
    if constexpr (!std::is_void_v<T>) {
      if constexpr (std::is_copy_constructible_v<T>) {
        if (state_->is_shared()) return *state_->value;
      }
      return std::move(*state_->value);
    }
  }

 private:
  friend detail::Access;
  explicit Task(detail::TaskState<T>* state) : state_(state) {}

  void wait_and_rethrow() const {
    state_->wait();
    if (auto error = state_->observe_error()) std::rethrow_exception(std::move(error));
  }

  detail::TaskState<T>* state_ = nullptr;
};

/// Ends a Task by hand, from any thread. One that is destroyed first ends it with `broken_promise`.
template <class T = void>
class Promise {
 public:
  Promise() : task_(detail::Access::adopt<Task<T>>(state_)) {}
  Promise(Promise&& other) noexcept
      : state_(std::exchange(other.state_, nullptr)), task_(std::move(other.task_)) {}
  Promise& operator=(Promise other) noexcept {
    std::swap(state_, other.state_);
    std::swap(task_, other.task_);
    return *this;
  }
  ~Promise() {
    if (!state_ || !state_->claim()) return;
    state_->fail(std::make_exception_ptr(std::future_error(std::future_errc::broken_promise)));
    state_->observe_error();  // Abandoning a promise that nobody waits for is no fault.
  }

  Task<T> task() const { return task_; }

  /// Makes the value from the arguments. False, and no change, if the task has been ended already.
  template <class... Arguments>
  bool set_value(Arguments&&... arguments) {
    if (!state_->claim()) return false;
    const Task<T> keep = task_;  // A waiter may destroy this promise as soon as the task ends.
    try {
      state_->value.emplace(std::forward<Arguments>(arguments)...);
      state_->succeed();
    } catch (...) {
      state_->fail(std::current_exception());
    }
    return true;
  }

  /// False, and no change, if the task has been ended already.
  bool set_exception(std::exception_ptr error) {
    if (!error) throw std::invalid_argument("poolwatch: set_exception needs an exception");
    if (!state_->claim()) return false;
    const Task<T> keep = task_;
    state_->fail(std::move(error));
    return true;
  }

 private:
  detail::TaskState<T>* state_ = new detail::TaskState<T>;
  Task<T> task_;
};

/// Tells the pool that this worker is about to wait, until the end of the scope. Scopes may nest, must not
/// span a co_await, and do nothing on other threads.
class BlockingScope {
 public:
  BlockingScope();
  BlockingScope(const BlockingScope&) = delete;
  BlockingScope& operator=(const BlockingScope&) = delete;
  ~BlockingScope();
};

namespace detail {

/// Wraps `function` in a task and hands its item to `start`.
template <class Function, class Start>
auto start_task(Function&& function, std::source_location where, Start start) {
  using Body = std::decay_t<Function>;
  using Result = std::remove_cvref_t<std::invoke_result_t<Body>>;
  require_callable(function);
  auto* state = new FunctionTask<Result, Body>(std::forward<Function>(function), where);
  auto task = Access::adopt<Task<Result>>(state);
  start(state);
  return task;
}

}  // namespace detail
}  // namespace poolwatch
