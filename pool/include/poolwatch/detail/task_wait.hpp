#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/execution/outstanding_work.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/prefer.hpp>
#include <boost/system/system_error.hpp>

#include "poolwatch/task.hpp"

namespace poolwatch::detail {

template <class T>
struct TaskSignature {
  using Type = void(std::exception_ptr, T);
};
template <>
struct TaskSignature<void> {
  using Type = void(std::exception_ptr);
};

/// One async_get(). The end of the task and a cancellation race to complete it. A listener cannot leave its
/// task, so after a cancellation this stays behind, empty, until the task ends.
template <class T, class Handler>
class TaskWait final : TaskListener {
 public:
  static void start(Task<T> task, Handler handler) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler);
    const auto wait = std::make_shared<TaskWait>(task, std::move(handler));
    if (slot.is_connected()) {
      slot.assign([wait](boost::asio::cancellation_type type) {
        if (type != boost::asio::cancellation_type::none) wait->complete(Outcome::cancelled);
      });
    }
    wait->while_listening_ = wait;
    Access::state(task).listen(*wait);
  }

  TaskWait(Task<T> task, Handler handler)
      : work_(track(handler)), task_(std::move(task)), handler_(std::move(handler)) {}

 private:
  enum class Outcome { task_done, cancelled };

  static auto track(const Handler& handler) {
    return boost::asio::prefer(boost::asio::get_associated_executor(handler),
                               boost::asio::execution::outstanding_work_t::tracked);
  }

  void on_task_done() noexcept override {
    const auto self = std::move(while_listening_);
    complete(Outcome::task_done);
  }

  void complete(Outcome outcome) {
    if (is_completed_.exchange(true)) return;
    const auto work = std::move(work_);
    boost::asio::post(work, [outcome, task = std::move(task_), handler = std::move(handler_)]() mutable {
      boost::asio::get_associated_cancellation_slot(handler).clear();
      deliver(outcome, std::move(task), std::move(handler));
    });
  }

  static void deliver(Outcome outcome, Task<T> task, Handler handler) {
    std::exception_ptr error =
        outcome == Outcome::task_done
            ? Access::state(task).observe_error()
            : std::make_exception_ptr(boost::system::system_error(boost::asio::error::operation_aborted));
    if constexpr (std::is_void_v<T>) {
      std::move(handler)(std::move(error));
    } else {
      T value = error ? T() : std::move(task).get();
      std::move(handler)(std::move(error), std::move(value));
    }
  }

  decltype(track(std::declval<Handler>())) work_;
  Task<T> task_;
  Handler handler_;
  std::atomic<bool> is_completed_ = false;
  std::shared_ptr<TaskWait> while_listening_;
};

}  // namespace poolwatch::detail
