#include <memory>

#include "library/asio_helpers.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_future.hpp>

namespace poolwatch::testing {
namespace {

using AsyncGet = AsioTest;

TEST_F(AsyncGet, GivesACoroutineTheValueOrTheException) {
  EXPECT_EQ(executor.run(async_get(pool.run([] { return 7; }), asio::use_awaitable)).get(), 7);
  const auto failed = pool.run([]() -> int { throw std::runtime_error("no value"); });
  const Task<int> awaited = executor.run(async_get(failed, asio::use_awaitable));
  pool.shutdown();  // ThreadSanitizer cannot see libstdc++ order the workers' references to an exception.
  EXPECT_THAT([&] { awaited.get(); }, throws_runtime_error("no value"));
}

TEST_F(AsyncGet, TakesOtherTokensAndValuesThatOnlyMove) {
  auto lazy = async_get(pool.run([] { return std::make_unique<int>(7); }), asio::deferred);
  EXPECT_EQ(*std::move(lazy)(asio::use_future).get(), 7);
}

TEST_F(AsyncGet, EveryWaiterGetsTheValue) {
  Promise<std::string> promise;
  auto first = async_get(promise.task(), asio::use_future);
  auto second = async_get(promise.task(), asio::use_future);
  promise.set_value("shared");
  EXPECT_EQ(first.get(), "shared");
  EXPECT_EQ(second.get(), "shared");
}

TEST_F(AsyncGet, CompletesOnTheHandlersExecutorAndNeverInline) {
  asio::io_context own;
  Promise<> promise;
  promise.set_value();
  bool has_run = false;
  asio::post(own, [&] {
    async_get(promise.task(), asio::bind_executor(own, [&](const std::exception_ptr&) {
                has_run = own.get_executor().running_in_this_thread();
              }));
    EXPECT_FALSE(has_run);
  });
  own.run();
  EXPECT_TRUE(has_run);
}

TEST_F(AsyncGet, IsWorkForTheHandlersExecutor) {
  asio::io_context own;
  Promise<> promise;
  async_get(promise.task(), asio::bind_executor(own, [](const std::exception_ptr&) {}));
  own.poll();
  EXPECT_FALSE(own.stopped());
  promise.set_value();
  EXPECT_EQ(own.run(), 1U);
}

TEST_F(AsyncGet, CancellingEndsTheWaitOnceAndLeavesTheTask) {
  asio::io_context own;
  asio::cancellation_signal signal;
  Promise<int> promise;
  std::vector<std::exception_ptr> completions;
  const auto handler = [&](const std::exception_ptr& error, int) { completions.push_back(error); };
  async_get(promise.task(), asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(own, handler)));
  signal.emit(asio::cancellation_type::terminal);
  own.run();  // It returns, so the wait no longer counts as work.
  EXPECT_FALSE(signal.slot().has_handler());

  promise.set_value(7);
  own.restart();
  own.run();
  ASSERT_EQ(completions.size(), 1U);
  EXPECT_THROW(std::rethrow_exception(completions[0]), boost::system::system_error);
  EXPECT_EQ(promise.task().get(), 7);
}

TEST_F(AsyncGet, ACancellationThatRacesWithTheTasksEndCompletesOnce) {
  for (int round = 0; round < 300; ++round) {
    asio::io_context own;
    asio::cancellation_signal signal;
    Promise<int> promise;
    std::vector<int> values;
    const auto handler = [&](const std::exception_ptr& error, int value) {
      values.push_back(error ? -1 : value);
    };
    async_get(promise.task(), asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(own, handler)));
    const Task<> ending = pool.run([&] { promise.set_value(7); });
    if (round % 3 == 1) std::this_thread::yield();
    if (round % 3 == 2) ending.wait();
    signal.emit(asio::cancellation_type::terminal);
    own.run();
    ending.wait();
    ASSERT_THAT(values, ::testing::ElementsAre(::testing::AnyOf(7, round % 3 == 2 ? 7 : -1)));
  }
}

asio::awaitable<bool> ends_within(Task<> task, std::chrono::milliseconds timeout) {
  using asio::experimental::awaitable_operators::operator||;
  const auto winner = co_await (async_get(task, asio::use_awaitable) || sleep_for(timeout));
  co_return winner.index() == 0;
}

TEST_F(AsyncGet, RacesWithATimer) {
  Promise<> promise;
  const auto race = [&](std::chrono::milliseconds timeout) {
    return asio::co_spawn(asio::make_strand(executor), ends_within(promise.task(), timeout), asio::use_future)
        .get();
  };
  EXPECT_FALSE(race(std::chrono::milliseconds(1)));
  promise.set_value();
  for (int round = 0; round < 100; ++round) EXPECT_TRUE(race(std::chrono::hours(1)));
}

}  // namespace
}  // namespace poolwatch::testing
