#include <memory>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

int count_leaves(ThreadPool& pool, int depth) {
  if (depth == 0) return 1;
  const auto left = pool.run([&pool, depth] { return count_leaves(pool, depth - 1); });
  return count_leaves(pool, depth - 1) + left.get();
}

TEST(Task, SharesItsValueAndMovesOutOneThatCannotBeCopied) {
  ThreadPool pool;
  const auto text = pool.run([] { return std::string(100, 'x'); });
  EXPECT_EQ(Task(text).get().size(), 100);
  EXPECT_EQ(text.get().size(), 100);
  EXPECT_EQ(*pool.run([] { return std::make_unique<int>(3); }).get(), 3);
}

TEST(Task, KeepsItsExceptionForEveryoneWhoAsks) {
  ThreadPool pool;
  {
    const auto task = pool.run([] { throw std::range_error("bad"); });
    EXPECT_THROW(task.get(), std::range_error);
    EXPECT_THROW(Task(task).get(), std::range_error);
    pool.shutdown();
  }
  EXPECT_EQ(pool.stats().unobserved_exceptions, 0);
}

TEST(Task, AnExceptionThatNobodyObservedIsCountedAndReported) {
  Journal<std::string> messages;
  ThreadPool pool({.on_event = keep(Event::Kind::unobserved_exception, messages)});
  pool.run([] { throw std::range_error("lost"); }).wait();
  pool.shutdown();
  EXPECT_EQ(pool.stats().unobserved_exceptions, 1);
  EXPECT_THAT(messages.read(), ElementsAre(::testing::ContainsRegex("task_test.cpp:[0-9]+: lost")));
}

TEST(Task, OneThatOutlivesItsPoolDoesNotCallThePoolsListener) {
  Journal<std::string> messages;
  Task<> task;
  {
    ThreadPool pool({.on_event = keep(Event::Kind::unobserved_exception, messages)});
    task = pool.run([] { throw std::range_error("late"); });
  }
  ::testing::internal::CaptureStderr();
  task = {};
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("late"));
  EXPECT_TRUE(messages.read().empty());
}

TEST_P(EveryPolicy, GetRunsATaskFromAnywhereInTheCallersDeque) {
  Journal<int> order;
  ThreadPool pool(fixed(GetParam(), 1));
  pool.run([&] {
        std::vector<Task<>> tasks;
        tasks.reserve(4);
        for (int index = 0; index < 4; ++index)
          tasks.push_back(pool.run([&order, index] { order.add(index); }));
        tasks[1].get();
        EXPECT_EQ(pool.stats().queued, 3);
        for (const int index : {3, 0, 2, 1}) tasks[index].get();
        EXPECT_EQ(pool.stats().queued, 0);
      })
      .get();
  pool.shutdown();
  EXPECT_THAT(order.read(), ElementsAre(1, 3, 0, 2));
  EXPECT_EQ(pool.stats().completed, 5);
}

TEST_P(EveryPolicy, ForkJoinRunsEveryTaskOnce) {
  ThreadPool pool({.policy = GetParam(), .min_threads = 32});
  EXPECT_EQ(pool.run([&] { return count_leaves(pool, 14); }).get(), 1 << 14);
  pool.shutdown();
  EXPECT_EQ(pool.stats().completed, 1 << 14);
  EXPECT_EQ(pool.stats().queued, 0);
}

TEST(Task, WaitingOldestFirstRacesThievesWithoutRunningATaskTwice) {
  std::atomic<int> runs = 0;
  ThreadPool pool({.min_threads = 3});
  pool.run([&] {
        for (int round = 0; round < 10'000; ++round) {
          const auto first = pool.run([&] { ++runs; }), second = pool.run([&] { ++runs; });
          first.get();
          second.get();
        }
      })
      .get();
  pool.shutdown();
  EXPECT_EQ(runs, 20'000);
}

TEST(Task, WaitForTimesOutAndNeverRunsTheTask) {
  ThreadPool pool(fixed(Policy::adaptive, 1));
  EXPECT_FALSE(pool.run([&] { return pool.run([] {}).wait_for(5ms); }).get());
}

TEST(Promise, EndsOnceAndWakesEveryWaiter) {
  ThreadPool pool;
  Promise<int> promise;
  std::vector<Task<int>> waiters(5);
  for (auto& waiter : waiters) waiter = pool.run([task = promise.task()] { return task.get(); });
  EXPECT_TRUE(eventually([&] { return pool.stats().blocked == 5; }));
  EXPECT_TRUE(promise.set_value(4));
  EXPECT_FALSE(promise.set_value(5));
  EXPECT_FALSE(promise.set_exception(std::make_exception_ptr(std::range_error("late"))));
  for (const auto& waiter : waiters) EXPECT_EQ(waiter.get(), 4);
}

TEST(Promise, OneThatIsDroppedBreaksItsTask) {
  const auto task = Promise<>().task();
  EXPECT_THROW(task.get(), std::future_error);
}

TEST(DedicatedThread, RunsOutsideThePoolsCountsUpToItsCap) {
  Gate gate;
  ThreadPool pool({.max_threads = 1, .max_dedicated_threads = 2});
  const auto first = pool.run_long([&] { gate.wait(); }), second = pool.run_long([&] { gate.wait(); });
  EXPECT_THROW(pool.run_long([] {}), std::system_error);
  EXPECT_EQ(pool.stats().dedicated_threads, 2);
  EXPECT_EQ(pool.stats().threads, 0);
  gate.open();
  pool.shutdown();
  EXPECT_TRUE(first.is_done() && second.is_done());
  EXPECT_EQ(pool.stats().dedicated_threads, 0);
  EXPECT_EQ(pool.stats().completed, 0);
}

TEST(DedicatedThread, ItsPlaceIsFreeAsSoonAsItsTaskHasEnded) {
  ThreadPool pool({.max_dedicated_threads = 1});
  for (int round = 0; round < 500; ++round) ASSERT_EQ(pool.run_long([round] { return round; }).get(), round);
}

TEST(DedicatedThread, ShutdownWaitsForAForegroundOneAndTakesItsLastWork) {
  Gate gate;
  ThreadPool pool;
  const auto task = pool.run_long([&] {
    gate.wait();
    return pool.run([] { return 9; }).get();
  });
  EXPECT_FALSE(pool.shutdown(std::chrono::steady_clock::now() + 20ms));
  gate.open();
  EXPECT_TRUE(pool.shutdown());
  EXPECT_EQ(task.get(), 9);
}

TEST(DedicatedThread, ABackgroundOneIsAskedToStopAndMayOutliveThePool) {
  const auto gate = std::make_shared<Gate>();
  const auto task = ThreadPool().run_long(
      [gate](const std::stop_token& stop) {
        gate->wait();
        return stop.stop_requested();
      },
      ThreadKind::background);
  gate->open();
  EXPECT_TRUE(task.get());
}

}  // namespace
}  // namespace poolwatch::testing
