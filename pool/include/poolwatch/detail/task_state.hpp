#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "poolwatch/detail/item.hpp"

namespace poolwatch::detail {

class EventSink;

/// Called once when a task has ended, on the thread that ended it.
class TaskListener {
 public:
  virtual void on_task_done() noexcept = 0;
  TaskListener* next = nullptr;

 protected:
  ~TaskListener() = default;
};

/// What a Task, its Promise and its queued item share. Counts its references.
class TaskCore : public Item {
 public:
  void retain() noexcept { references_.fetch_add(1); }
  void release() noexcept {
    if (references_.load() == 1 || references_.fetch_sub(1) == 1) delete this;
  }
  bool is_shared() const noexcept { return references_.load() > 1; }

  bool is_done() const noexcept { return (signals_.load() & done) != 0; }
  /// Runs the task if it is still in the calling worker's deque; otherwise a declared wait.
  void wait();
  /// A declared wait. True if the task ended in time.
  bool wait_for(std::chrono::nanoseconds timeout);
  /// Tells the listener when the task ends: at once if it has.
  void listen(TaskListener& listener);

  /// After the end: the exception, or null. Asking makes it observed.
  std::exception_ptr observe_error() noexcept;
  /// Ends the task. Either is called once.
  void succeed() noexcept;
  void fail(std::exception_ptr error) noexcept;

  // A promise's task has no body.
  void run() override {}
  void discard() noexcept override { release(); }

  /// The worker into whose deque it was pushed, if any.
  const void* home = nullptr;

 protected:
  explicit TaskCore(std::source_location where = {}) : Item(where) {}
  ~TaskCore() override;

 private:
  static constexpr std::uint32_t done = 1, has_sleepers = 2, has_listeners = 4, observed = 8;
  struct Failure;

  bool sleep_until_done(std::chrono::nanoseconds timeout);
  void tell_listeners() noexcept;

  std::atomic<std::uint32_t> references_ = 1;
  std::atomic<std::uint32_t> signals_ = 0;
  std::atomic<TaskListener*> listeners_ = nullptr;
  Failure* failure_ = nullptr;
};

template <class T>
class TaskState : public TaskCore {
 public:
  explicit TaskState(std::source_location where = {}) : TaskCore(where) {}

  std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> value;
};

/// A task with a body. It starts with two references: the Task's and the queue's.
template <class T, class Function>
class FunctionTask final : public TaskState<T> {
 public:
  template <class From>
  FunctionTask(From&& function, std::source_location where)
      : TaskState<T>(where), function_(std::in_place, std::forward<From>(function)) {
    this->retain();
  }

  void run() override {
    std::exception_ptr error;
    try {
      if constexpr (std::is_void_v<T>) {
        std::invoke(std::move(*function_));
      } else {
        this->value.emplace(std::invoke(std::move(*function_)));
      }
    } catch (...) {
      error = std::current_exception();
    }
    function_.reset();  // Captures end before a waiter goes on, not when the last Task does.
    if (error) {
      this->fail(std::move(error));
    } else {
      this->succeed();
    }
    this->release();
  }

 private:
  std::optional<Function> function_;
};

/// Opens the public types to the library's other headers.
struct Access {
  template <class Handle>
  static auto& state(const Handle& handle) {
    return *handle.state_;
  }
  template <class Handle, class State>
  static Handle adopt(State&& state) {
    return Handle(state);
  }
};

}  // namespace poolwatch::detail
