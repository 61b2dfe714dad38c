#include <functional>
#include <memory>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

INSTANTIATE_TEST_SUITE_P(Pool, EveryPolicy,
                         ::testing::Values(Policy::adaptive, Policy::dotnet, Policy::dotnet_framework),
                         [](const auto& info) {
                           std::string name(to_string(info.param));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST_P(EveryPolicy, RunsMoveOnlyAndOversizedCallablesOnAnotherThread) {
  ThreadPool pool({.policy = GetParam()});
  struct alignas(256) Wide {
    std::array<char, 300> bytes{};
  };
  Journal<std::thread::id> threads;
  pool.post([&, owned = std::make_unique<int>()] { threads.add(std::this_thread::get_id()); });
  pool.post_local([&, wide = Wide()] {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&wide) % alignof(Wide), 0);
    threads.add(std::this_thread::get_id());
  });
  pool.shutdown();
  EXPECT_THAT(threads.read(),
              ::testing::AllOf(::testing::SizeIs(2),
                               ::testing::Not(::testing::Contains(std::this_thread::get_id()))));
}

TEST(Dispatch, RefusesEmptyCallables) {
  ThreadPool pool;
  EXPECT_THROW(pool.post(std::function<void()>()), std::invalid_argument);
  EXPECT_THROW(pool.run(static_cast<int (*)()>(nullptr)), std::invalid_argument);
  EXPECT_THROW(pool.run_long(std::function<void()>()), std::invalid_argument);
}

TEST(Dispatch, DotnetTakesOwnNewestThenGlobalOldestThenStealsOldest) {
  Journal<std::string> order;
  Gate stuck, start;
  ThreadPool pool(fixed(Policy::dotnet, 2));
  const auto note = [&](const char* name) { return [&order, name] { order.add(name); }; };
  pool.post([&] {
    start.wait();
    pool.post_local(note("own 1"));
    pool.post(note("global 1"));
    pool.post_local(note("own 2"));
    pool.post(note("global 2"));
  });
  pool.post([&] {
    ASSERT_TRUE(eventually([&] { return start.arrivals() == 1; }));
    pool.post_local(note("stolen 1"));
    pool.post_local(note("stolen 2"));
    stuck.wait();
  });
  EXPECT_TRUE(eventually([&] { return stuck.arrivals() == 1; }));
  start.open();
  EXPECT_TRUE(eventually([&] { return order.read().size() == 6; }));
  stuck.open();
  EXPECT_THAT(order.read(), ElementsAre("own 2", "own 1", "global 1", "global 2", "stolen 1", "stolen 2"));
}

/// How many self-feeding children run before an outside item does, on one worker.
int children_before_an_outside_item(Policy policy, int children) {
  int ran = 0, seen = -1;
  ThreadPool pool(fixed(policy, 1));
  std::function<void()> child = [&] {
    if (++ran < children) pool.post_local(child);
  };
  pool.post([&] {
    pool.post([&] { seen = ran; });
    pool.post_local(child);
  });
  pool.shutdown();
  return seen;
}

TEST(Dispatch, AFloodOfChildrenHoldsBackTheGlobalQueueUnderDotnetOnly) {
  EXPECT_EQ(children_before_an_outside_item(Policy::dotnet, 10'000), 10'000);
  EXPECT_LE(children_before_an_outside_item(Policy::adaptive, 10'000), 70);
}

TEST(Dispatch, AFloodOfChildrenStarvesNeitherItsOwnOldestNorABlockedWorkersChild) {
  std::atomic<int> reached = 0;
  std::atomic<bool> is_flooding = false, is_over = false;
  Gate stuck;
  ThreadPool pool(fixed(Policy::adaptive, 2));
  std::function<void()> flood = [&] {
    is_flooding = true;
    if (!is_over) pool.post_local(flood);
  };
  pool.post([&] {
    pool.post([&] {
      pool.post_local([&] { ++reached; });
      pool.post_local(flood);
    });
    ASSERT_TRUE(eventually([&] { return is_flooding.load(); }));
    pool.post_local([&] { ++reached; });
    stuck.wait();
  });
  EXPECT_TRUE(eventually([&] { return reached == 2; }));
  is_over = true;
  stuck.open();
  pool.shutdown();
}

TEST_P(EveryPolicy, AChildOfASleepingWorkerWakesAnotherWithNoMonitor) {
  auto pool = pool_with(fixed(GetParam(), 2), {.has_monitor = false});
  for (int round = 0; round < 200; ++round) {
    pool.run([&] {
          const auto ran = std::make_shared<Gate>();
          pool.post_local([ran] { ran->open(); });
          ran->wait();
        })
        .get();
  }
  pool.shutdown();
  EXPECT_EQ(pool.stats().completed, 400);
}

TEST_P(EveryPolicy, NoWakeUpIsLostAroundTheIdleTimeout) {
  // Under the adaptive policy only workers above the minimum retire, and a declared wait makes one.
  auto pool =
      pool_with({.policy = GetParam(), .min_threads = 1, .idle_timeout = 1ms}, {.has_monitor = false});
  for (int post = 0; post < 2000; ++post) {
    const bool needs_two = GetParam() == Policy::adaptive;
    const auto task =
        pool.run([&] { return !needs_two || pool.default_lane().run([] {}).wait_for(patience); });
    ASSERT_TRUE(task.wait_for(patience) && task.get());
    std::this_thread::sleep_for(800us + post % 40 * 10us);
  }
}

TEST_P(EveryPolicy, ItemsThatSpawnLocalAndGlobalItemsAllRun) {
  auto pool = pool_with(fixed(GetParam(), 4), {.has_monitor = false});
  std::atomic<int> leaves = 0;
  std::function<void(int)> node = [&](int depth) {
    if (depth == 0) return void(++leaves);
    pool.post([&, depth] { node(depth - 1); });
    pool.post_local([&, depth] { node(depth - 1); });
  };
  for (int round = 1; round <= 50; ++round) {
    pool.post([&] { node(9); });
    ASSERT_TRUE(eventually([&] { return leaves == round * 512; }));
  }
  pool.shutdown();
  EXPECT_EQ(pool.stats().completed, 50 * 1023);
}

TEST_P(EveryPolicy, SelfRequeueingChainsGetThrough) {
  std::atomic<int> left = 100'000;
  ThreadPool pool({.policy = GetParam()});
  std::function<void()> link = [&] {
    if (--left > 1) pool.post(link);
  };
  pool.post(link);
  pool.post(link);
  pool.shutdown();
  EXPECT_EQ(left, 0);
}

TEST(Dispatch, AnEscapingExceptionGoesToTheHandlerAndTheWorkerCarriesOn) {
  Journal<std::exception_ptr> errors;
  ThreadPool pool({.max_threads = 1, .on_exception = [&](const auto& error) { errors.add(error); }});
  pool.post([] { throw std::range_error("escaped"); });
  EXPECT_EQ(pool.run([] { return 7; }).get(), 7);
  ASSERT_EQ(errors.read().size(), 1);
  EXPECT_THROW(std::rethrow_exception(errors.read()[0]), std::range_error);
}

TEST(DispatchDeathTest, AnEscapingExceptionEndsTheProcessByDefault) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(ThreadPool().post([] { throw std::range_error("escaped"); }), "escaped");
}

}  // namespace
}  // namespace poolwatch::testing
