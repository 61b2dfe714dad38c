#pragma once

#include <exception>
#include <source_location>
#include <type_traits>
#include <utility>

// Boost 1.81's awaitable.hpp uses std::exchange without including <utility>, so these come second.
#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/execution.hpp>
#include <boost/asio/io_context.hpp>

#include "poolwatch/detail/task_wait.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch {
namespace detail {

/// What an executor's handlers are to their lane.
enum class Handlers {
  new_work,  ///< They wait for the lane's limit, unless the lane's own work submits them.
  admitted,  ///< Continuations of work that has its place already.
  tracked,   ///< Completions of an operation in progress: admitted, and awaited by shutdown.
};

/// `may_inline` holds unless post() asks otherwise. Asio's `||` relies on it: a branch that is cancelled
/// while its start is still queued throws where nobody can catch.
template <Handlers handlers, bool may_inline = true>
class BasicExecutor {
  using Blocking = boost::asio::execution::blocking_t;
  using Tracking = boost::asio::execution::outstanding_work_t;
  static constexpr bool is_tracked = handlers == Handlers::tracked;

 public:
  BasicExecutor(Lane lane, boost::asio::io_context& io,
                std::source_location where = std::source_location::current())
      : lane_(refer_to(Access::state(lane))), io_(&io), origin_(where) {}
  BasicExecutor(ThreadPool& pool, boost::asio::io_context& io,
                std::source_location where = std::source_location::current())
      : BasicExecutor(pool.default_lane(), io, where) {}

  // Spelt out because Asio asks for copies that cannot throw.
  BasicExecutor(const BasicExecutor&) noexcept = default;
  BasicExecutor(BasicExecutor&&) noexcept = default;
  BasicExecutor& operator=(const BasicExecutor&) noexcept = default;
  BasicExecutor& operator=(BasicExecutor&&) noexcept = default;

  Lane lane() const noexcept { return Access::adopt<Lane>(&*lane_); }

  /// co_spawn, returning a Task of the coroutine's result.
  template <class T>
  Task<T> run(boost::asio::awaitable<T> coroutine,
              std::source_location where = std::source_location::current()) const {
    Promise<T> promise;
    Task<T> task = promise.task();
    boost::asio::co_spawn(BasicExecutor(lane(), *io_, where), std::move(coroutine),
                          [promise = std::move(promise)](std::exception_ptr error, auto... value) mutable {
                            error ? promise.set_exception(std::move(error))
                                  : promise.set_value(std::move(value)...);
                          });
    return task;
  }

  // The rest is for Asio.

  template <class Function>
  void execute(Function&& function) const {
    LaneState& lane = *lane_;
    const bool is_in_lane = running_lane(lane) == &lane;
    if (may_inline && is_in_lane) {
      std::decay_t<Function> handler(std::forward<Function>(function));
      std::move(handler)();
    } else if (is_in_lane || handlers != Handlers::new_work) {
      resume(lane, make_item(std::forward<Function>(function), origin_));
    } else {
      submit_without_refusal(lane, make_item(std::forward<Function>(function), origin_));
    }
  }

  boost::asio::io_context& query(boost::asio::execution::context_t) const noexcept { return *io_; }

  static constexpr auto query(Blocking) noexcept {
    return std::conditional_t<may_inline, Blocking::possibly_t, Blocking::never_t>();
  }
  BasicExecutor<handlers, true> require(Blocking::possibly_t) const { return {lane(), *io_, origin_}; }
  BasicExecutor<handlers, false> require(Blocking::never_t) const { return {lane(), *io_, origin_}; }

  static constexpr auto query(Tracking) noexcept {
    return std::conditional_t<is_tracked, Tracking::tracked_t, Tracking::untracked_t>();
  }
  BasicExecutor<Handlers::tracked, may_inline> require(Tracking::tracked_t) const {
    return {lane(), *io_, origin_};
  }
  BasicExecutor<is_tracked ? Handlers::admitted : handlers, may_inline> require(Tracking::untracked_t) const {
    return {lane(), *io_, origin_};
  }

  friend bool operator==(const BasicExecutor& a, const BasicExecutor& b) noexcept {
    return a.lane() == b.lane() && a.io_ == b.io_;
  }

 private:
  /// Asio executes from destructors, which an exception would end the process in, and a strand whose turn is
  /// dropped never runs again. So what a stopping pool refuses is handed in from one of its own threads.
  static void submit_without_refusal(LaneState& lane, Item* item) {
    const std::source_location origin = item->origin;
    const auto run = [item] { item->run(); };
    try {
      submit(lane, make_item(run, origin));
    } catch (const PoolStopped&) {
      resume(lane, make_item([&lane, run, origin] { submit(lane, make_item(run, origin)); }));
    }
  }

  static auto refer_to(LaneState& lane) {
    if constexpr (is_tracked) {
      return Hold(lane);
    } else {
      return &lane;
    }
  }

  // Three words at most, which any_io_executor stores without allocating.
  std::conditional_t<is_tracked, Hold, LaneState*> lane_;
  boost::asio::io_context* io_;
  std::source_location origin_;
};

/// For a request that holds a place in its lane.
using AdmittedExecutor = BasicExecutor<Handlers::admitted>;

}  // namespace detail

/// `Executor(lane, io)` or `Executor(pool, io)`: an Asio executor whose handlers run on the pool's workers,
/// in that lane. Only dispatch() and co_spawn(), called from the lane's own work, run inline. Timers and
/// sockets made with it belong to the io_context, which the user runs, under a work guard. A diagnosis
/// gives the place where the executor was made, or run() was called, as the origin of its handlers.
///
/// A post or a co_spawn from outside the lane is new work and waits for the lane's limit. Completions, and
/// whatever the lane's own work starts, never do, so waiting for them cannot deadlock. The pool's shutdown
/// waits for coroutines and pending operations, and runs their handlers.
using Executor = detail::BasicExecutor<detail::Handlers::new_work>;

/// Task::get() as an Asio operation, which holds no thread: `co_await async_get(task, use_awaitable)`.
/// Completes with `(std::exception_ptr)` or `(std::exception_ptr, T)` on the handler's associated executor.
/// Cancelling it ends the wait with `operation_aborted`, and the task goes on.
template <class T, boost::asio::completion_token_for<typename detail::TaskSignature<T>::Type> Token>
auto async_get(Task<T> task, Token&& token) {
  static_assert(std::is_void_v<T> || std::is_default_constructible_v<T>,
                "Asio passes a default value beside an error. Let the task return a std::optional.");
  return boost::asio::async_initiate<Token, typename detail::TaskSignature<T>::Type>(
      [](auto handler, Task<T> awaited) {
        detail::TaskWait<T, decltype(handler)>::start(std::move(awaited), std::move(handler));
      },
      token, std::move(task));
}

}  // namespace poolwatch
