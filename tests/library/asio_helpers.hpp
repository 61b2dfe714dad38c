#pragma once

#include <thread>

#include "library/helpers.hpp"
#include "poolwatch/asio.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::testing {

namespace asio = boost::asio;

/// A pool beside an io_context that has a thread of its own.
class AsioTest : public ::testing::Test {
 protected:
  ~AsioTest() override {
    pool.shutdown();
    guard.reset();
  }

  asio::io_context io;
  asio::executor_work_guard<asio::io_context::executor_type> guard = asio::make_work_guard(io);
  std::jthread io_thread{[this] { io.run(); }};
  ThreadPool pool = pool_of(4);
  Executor executor{pool, io};
  Lane narrow = pool.lane("narrow", {.max_concurrency = 1});
};

inline asio::awaitable<void> sleep_for(std::chrono::steady_clock::duration time) {
  const auto executor = co_await asio::this_coro::executor;
  asio::steady_timer timer(executor, time);
  co_await timer.async_wait(asio::use_awaitable);
}

inline asio::awaitable<void> pause() { return sleep_for(std::chrono::microseconds(100)); }

}  // namespace poolwatch::testing
