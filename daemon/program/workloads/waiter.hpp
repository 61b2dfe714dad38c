#pragma once

#include <boost/asio/io_context.hpp>
#include <chrono>
#include <future>

#include "config/service.hpp"
#include "poolwatch/http.hpp"

namespace poolwatch::program {

/// Something that happens once, and that a Waiter can wait for.
class Signal {
 public:
  /// From any thread; only the first call counts. The caller must keep the signal alive until it returns.
  void set() {
    const bool is_first = known_to_pool_.set_value();
    if (is_first) hidden_from_pool_.set_value();
  }

 private:
  friend class Waiter;

  Promise<> known_to_pool_;
  std::promise<void> hidden_from_pool_;
  std::future<void> hidden_future_ = hidden_from_pool_.get_future();
};

/// Does the waiting of one step, in the step's style.
///
/// Under the .NET policies a declared wait is `.Result` on an async method: what ends it is a work item,
/// which queues behind all the others. Such a wait returns early, with no worker's help, if the request is
/// stopped.
class Waiter {
 public:
  Waiter(const Request& request, config::WaitStyle style, Policy policy)
      : request_(request), style_(style), needs_second_worker_(policy != Policy::adaptive) {}

  const Request& request() const { return request_; }

  boost::asio::awaitable<void> wait_for(const Signal& signal) const;
  boost::asio::awaitable<void> pass(std::chrono::nanoseconds time) const;

 private:
  void block_until(const Task<>& task, const boost::asio::any_io_executor& ended_on) const;

  const Request& request_;
  config::WaitStyle style_;
  bool needs_second_worker_;
};

/// That of the I/O thread that serves the request.
boost::asio::io_context& io_context_of(const Request& request);

}  // namespace poolwatch::program
