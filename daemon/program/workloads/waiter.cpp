#include "workloads/waiter.hpp"

#include <memory>
#include <stop_token>
#include <thread>

#include "poolwatch/asio.hpp"

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::program {

boost::asio::awaitable<void> Waiter::wait_for(const Signal& signal) const {
  const Task<> task = signal.known_to_pool_.task();
  if (style_ == config::WaitStyle::await) {
    co_await async_get(task, boost::asio::use_awaitable);
  } else if (style_ == config::WaitStyle::hidden) {
    signal.hidden_future_.wait();
  } else if (needs_second_worker_) {
    block_until(task, request_.executor());
  } else {
    task.wait();
  }
}

boost::asio::awaitable<void> Waiter::pass(std::chrono::nanoseconds time) const {
  if (style_ == config::WaitStyle::await) {
    co_await request_.sleep(time);
  } else if (style_ == config::WaitStyle::hidden) {
    std::this_thread::sleep_for(time);
  } else if (needs_second_worker_) {
    // The delay takes a worker to end already.
    block_until(request_.delay(time), io_context_of(request_).get_executor());
  } else {
    const BlockingScope declaration;
    std::this_thread::sleep_for(time);
  }
}

/// Returns when `ended_on` has run the task's continuation, or the request is stopped.
void Waiter::block_until(const Task<>& task, const boost::asio::any_io_executor& ended_on) const {
  if (task.is_done()) return;
  const auto ended = std::make_shared<Promise<>>();  // The continuation may run after this has returned.
  const auto end = [ended](const std::exception_ptr& = nullptr) { ended->set_value(); };
  async_get(task, boost::asio::bind_executor(ended_on, end));
  const std::stop_callback give_up(request_.stop_token(), end);
  ended->task().wait();
}

boost::asio::io_context& io_context_of(const Request& request) {
  return static_cast<boost::asio::io_context&>(
      boost::asio::query(request.executor(), boost::asio::execution::context));
}

}  // namespace poolwatch::program
