#include "library/asio_helpers.hpp"
#include "library/block_helpers.hpp"

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/strand.hpp>

namespace poolwatch::testing {
namespace {

using AsioExecutor = AsioTest;

static_assert(sizeof(asio::prefer(std::declval<Executor>(), asio::execution::outstanding_work_t::tracked)) <=
                  3 * sizeof(void*),
              "any_io_executor would allocate");

bool is_in(const Lane& lane) {
  const auto& state = detail::Access::state(lane);
  return detail::running_lane(state) == &state;
}

asio::awaitable<bool> stays_in(Lane lane) {
  const bool before = is_in(lane);
  co_await pause();
  co_await asio::post(asio::use_awaitable);
  co_return before&& is_in(lane);
}

TEST_F(AsioExecutor, RunsHandlersInItsLaneAlsoWhenErased) {
  const asio::any_io_executor erased = Executor(narrow, io);
  Promise<bool> result;
  asio::post(erased, [&] { result.set_value(is_in(narrow)); });
  EXPECT_TRUE(result.task().get());
  EXPECT_EQ(erased, asio::any_io_executor(Executor(narrow, io)));
  EXPECT_NE(erased, asio::any_io_executor(executor));
}

asio::awaitable<void> blocks_after_an_await(Gate& gate) {
  co_await pause();
  gate.wait();
}

TEST_F(AsioExecutor, ItsWorkHasTheOriginOfTheExecutorOrOfRun) {
  const auto comes_from = [&](int line) {
    const std::string place = "executor_test.cpp:" + std::to_string(line);
    return eventually([&] { return pool.stats().lanes[0].origin.ends_with(place); });
  };
  Gate first, second;
  asio::post(asio::any_io_executor(Executor(pool, io)), [&] { first.wait(); });
  EXPECT_TRUE(comes_from(__LINE__ - 1));
  first.open();
  executor.run(blocks_after_an_await(second));
  EXPECT_TRUE(eventually([&] { return second.arrivals() == 1; }) && comes_from(__LINE__ - 1));
  second.open();
  pool.shutdown();
}

TEST_F(AsioExecutor, ACoroutineStaysInItsLaneAcrossAwaits) {
  EXPECT_TRUE(Executor(narrow, io).run(stays_in(narrow)).get());
}

TEST_F(AsioExecutor, RunKeepsACoroutinesException) {
  const auto failing = []() -> asio::awaitable<void> {
    co_await pause();
    throw std::runtime_error("late");
  };
  const Task<> task = executor.run(failing());
  pool.shutdown();  // ThreadSanitizer cannot see libstdc++ order the workers' references to an exception.
  EXPECT_THAT([&] { task.get(); }, throws_runtime_error("late"));
}

TEST_F(AsioExecutor, OnlyADispatchFromInsideTheLaneRunsInline) {
  const auto runs_inline = [](auto submit) {
    thread_local bool is_submitting = false;
    auto was_inline = std::make_shared<std::atomic<bool>>(false);
    is_submitting = true;
    submit([was_inline] { *was_inline = is_submitting; });
    is_submitting = false;
    return was_inline;
  };
  const asio::any_io_executor limited = Executor(narrow, io);
  const auto dispatch = [&] { return runs_inline([&](auto handler) { asio::dispatch(limited, handler); }); };
  const auto post = [&] { return runs_inline([&](auto handler) { asio::post(limited, handler); }); };
  EXPECT_TRUE(*narrow.run(dispatch).get());
  EXPECT_FALSE(*narrow.run(post).get());
  EXPECT_FALSE(*pool.run(dispatch).get());
  EXPECT_FALSE(*dispatch());
}

TEST_F(AsioExecutor, AStrandKeepsItsHandlersApartAndInOrder) {
  const auto strand = asio::make_strand(executor);
  int next = 0;
  for (int i = 0; i < 2000; ++i) asio::post(strand, [&next, i] { EXPECT_EQ(next++, i); });
  pool.shutdown();
  EXPECT_EQ(next, 2000);
}

TEST_F(AsioExecutor, AnOperationOfTheIoContextCompletesOnThePoolWhenBoundToIt) {
  asio::steady_timer timer(io, std::chrono::milliseconds(1));
  Promise<bool> result;
  timer.async_wait(asio::bind_executor(executor, [&](auto) { result.set_value(is_on_worker()); }));
  EXPECT_TRUE(result.task().get());
}

TEST_F(AsioExecutor, PostsAndCoroutinesFromOutsideWaitForTheLimit) {
  Gate gate;
  std::atomic<int> started = 0;
  narrow.post([&] { gate.wait(); });
  const Executor limited(narrow, io);
  const auto coroutine = [&]() -> asio::awaitable<void> {
    ++started;
    co_return;
  };
  asio::post(limited, [&] { ++started; });
  limited.run(coroutine());
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 1 && stats_of(pool, narrow).queued == 2; }));
  executor.run(pause()).get();
  EXPECT_EQ(started, 0);

  gate.open();
  pool.shutdown();
  EXPECT_EQ(started, 2);
}

TEST_F(AsioExecutor, WorkThatHoldsTheOnlySlotMayWaitForACoroutineThatItStarts) {
  const Executor limited(narrow, io);
  EXPECT_TRUE(narrow.run([&] { return limited.run(stays_in(narrow)).get(); }).get());
}

TEST_F(AsioExecutor, WorkThatHoldsTheOnlySlotMayWaitForACoroutineThatStartedEarlier) {
  Promise<> slot_taken;
  const Task<> earlier = Executor(narrow, io).run(async_get(slot_taken.task(), asio::use_awaitable));
  const auto wait_for_it = [&] {
    slot_taken.set_value();
    return earlier.wait_for(patience);
  };
  EXPECT_TRUE(narrow.run(wait_for_it).get());
}

TEST_F(AsioExecutor, AdmittedWorkNeverWaitsForTheLimit) {
  Gate gate;
  narrow.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 1; }));
  EXPECT_TRUE(detail::AdmittedExecutor(narrow, io).run(stays_in(narrow)).wait_for(patience));
  gate.open();
  pool.shutdown();
}

TEST_F(AsioExecutor, ShutdownWaitsForAPendingOperationAndRunsItsHandler) {
  asio::steady_timer timer(executor, std::chrono::hours(1));
  bool has_run = false;
  timer.async_wait([&](auto) { has_run = true; });
  EXPECT_FALSE(pool.shutdown(std::chrono::steady_clock::now() + std::chrono::milliseconds(20)));
  timer.cancel();
  pool.shutdown();
  EXPECT_TRUE(has_run);
}

TEST_F(AsioExecutor, AStrandStillWorksWhileThePoolDrains) {
  const auto strand = asio::make_strand(executor);
  asio::steady_timer timer(strand, std::chrono::hours(1));
  bool has_run = false;
  timer.async_wait([&](auto) { has_run = true; });
  EXPECT_FALSE(pool.shutdown(std::chrono::steady_clock::now()));
  asio::post(strand, [&] { timer.cancel(); });
  pool.shutdown();
  EXPECT_TRUE(has_run);
}

TEST_F(AsioExecutor, ABlockOfCoroutinesKeepsMessagesHandlesAndPlacesAcrossAwaits) {
  Overlap overlap;
  const auto visit = [&](const std::string& path, Descendants<std::string>& more) -> asio::awaitable<void> {
    overlap.enter();
    co_await pause();
    for (char child = 'a'; path.size() < 3 && child <= 'e'; ++child) more.add(path + child);
    overlap.leave();
  };
  ActionBlock<std::string> block(executor, visit, {.max_parallelism = 2, .capacity = 4});
  ASSERT_EQ(block.post(""), SendResult::accepted);
  finish(block);
  EXPECT_THAT(block.stats(), has_outcomes(156, 0, 0));
  EXPECT_LE(overlap.peak(), 2);
}

TEST_F(AsioExecutor, ACoroutineMayFeedABlockAndDestroyItOnCompletion) {
  const auto feed = [&]() -> asio::awaitable<BlockStats> {
    ActionBlock<int> block(Executor(narrow, io), [](int) { return pause(); }, {.capacity = 1});
    for (int number = 0; number < 20; ++number) co_await async_get(block.send(number), asio::use_awaitable);
    block.complete();
    co_await async_get(block.completion(), asio::use_awaitable);
    co_return block.stats();
  };
  EXPECT_THAT(Executor(narrow, io).run(feed()).get(), has_outcomes(20, 0, 0));
}

}  // namespace
}  // namespace poolwatch::testing
