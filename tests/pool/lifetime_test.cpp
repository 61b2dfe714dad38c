#include <rapidcheck.h>

#include <thread>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

TEST(Limits, DefaultsFollowTheProcessorsAndThePolicy) {
  const auto limits = [](Options options) {
    const Stats stats = ThreadPool(std::move(options)).stats();
    return std::pair(stats.min_threads, stats.max_threads);
  };
  EXPECT_EQ(limits({.processor_count = 6}), std::pair(6, 1024));
  EXPECT_EQ(limits({.policy = Policy::dotnet, .processor_count = 6}), std::pair(6, 32767));
  EXPECT_EQ(limits({.max_threads = 4, .processor_count = 6}), std::pair(4, 4));
  EXPECT_EQ(limits({.min_threads = 2000}), std::pair(2000, 2000));
  EXPECT_THROW(limits({.min_threads = 5, .max_threads = 4}), std::invalid_argument);
  EXPECT_THROW(limits({.idle_timeout = 0ms}), std::invalid_argument);
}

TEST_P(EveryPolicy, LimitsAreValidatedAsInDotnet) {
  ThreadPool pool({.policy = GetParam(), .min_threads = 2, .max_threads = 8});
  const auto limits = [&] { return std::pair(pool.stats().min_threads, pool.stats().max_threads); };
  for (const int min : {-1, 9}) EXPECT_FALSE(pool.set_min_threads(min));
  for (const int max : {-1, 0, 1}) EXPECT_FALSE(pool.set_max_threads(max));
  EXPECT_FALSE(pool.set_thread_limits(20, 10));
  EXPECT_EQ(limits(), std::pair(2, 8));

  EXPECT_TRUE(pool.set_max_threads(32768));
  EXPECT_TRUE(pool.set_min_threads(32767));
  EXPECT_FALSE(pool.set_min_threads(32768));
  EXPECT_EQ(limits(), std::pair(32767, 32767));

  EXPECT_TRUE(pool.set_min_threads(0));
  EXPECT_TRUE(pool.set_max_threads(1));
  EXPECT_EQ(limits(), std::pair(1, 1));
  EXPECT_EQ(pool.run([] { return 1; }).get(), 1);
}

TEST_P(EveryPolicy, TheMinimumCreatesNoThreadButStartsThemAtOnceOnDemand) {
  Gate gate;
  auto pool = pool_with({.policy = GetParam(), .min_threads = 200}, {.has_monitor = false});
  EXPECT_EQ(pool.stats().threads, 0);
  for (int item = 0; item < 50; ++item) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 50; }));
  EXPECT_LT(pool.stats().threads, 100);
  gate.open();
}

TEST_P(EveryPolicy, RaisingTheLimitsStartsWhatWaitedAndTheCountsAreExact) {
  Gate gate;
  ThreadPool pool(fixed(GetParam(), 2));
  for (int item = 0; item < 402; ++item) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return pool.stats().blocked == 2 && pool.stats().oldest_queued_age > 50ms; }));
  const Stats stuck = pool.stats();
  EXPECT_EQ(stuck.queued, 400);
  EXPECT_EQ(stuck.threads, 2);
  EXPECT_EQ(stuck.available, 0);
  EXPECT_EQ(stuck.completed, 0);

  EXPECT_TRUE(pool.set_max_threads(3) && pool.set_min_threads(3));
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 3; }));
  gate.open();
  pool.shutdown();
  const Stats done = pool.stats();
  EXPECT_EQ(done.completed, 402);
  EXPECT_EQ(done.queued, 0);
  EXPECT_EQ(done.oldest_queued_age, 0s);
}

TEST_P(EveryPolicy, IdleThreadsRetireAndOnlyAdaptiveKeepsTheMinimum) {
  Gate gate;
  ThreadPool pool({.policy = GetParam(), .min_threads = 6, .idle_timeout = 20ms});
  for (int item = 0; item < 6; ++item) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 6; }));
  pool.set_min_threads(2);
  gate.open();
  const int kept = GetParam() == Policy::adaptive ? 2 : 0;
  EXPECT_TRUE(eventually([&] { return pool.stats().threads == kept && pool.stats().completed == 6; }));
  std::this_thread::sleep_for(100ms);
  EXPECT_EQ(pool.stats().threads, kept);
}

TEST(Shutdown, RunsEverythingAcceptedThroughThousandsOfPools) {
  for (int cycle = 0; cycle < 5000; ++cycle) {
    std::atomic<int> ran = 0;
    {
      ThreadPool pool({.policy = cycle % 2 == 0 ? Policy::adaptive : Policy::dotnet, .processor_count = 2});
      pool.post([&] {
        pool.post([&] { ++ran; });
        pool.post_local([&] { ++ran; });
      });
    }
    ASSERT_EQ(ran, 2);
  }
}

TEST(Shutdown, RefusesLateWorkVisibly) {
  ThreadPool pool;
  EXPECT_THROW(pool.run([&] { pool.shutdown(); }).get(), std::logic_error);
  EXPECT_TRUE(pool.shutdown());
  const auto captured = std::make_shared<int>();
  EXPECT_THROW(pool.post([captured] {}), PoolStopped);
  EXPECT_THROW(pool.run([captured] {}), PoolStopped);
  EXPECT_THROW(pool.run_long([captured] {}), PoolStopped);
  EXPECT_EQ(captured.use_count(), 1);
}

TEST(Shutdown, APostThatRacesItEitherRunsOrIsRefused) {
  for (int round = 0; round < 200; ++round) {
    std::atomic<int> accepted = 0, ran = 0;
    {
      ThreadPool pool({.processor_count = 2});
      const std::jthread poster([&] {
        try {
          for (; accepted < 1000; ++accepted) pool.post([&] { ++ran; });
        } catch (const PoolStopped&) {
        }
      });
      while (accepted < round) std::this_thread::yield();
      pool.shutdown();
    }
    ASSERT_EQ(ran, accepted);
  }
}

TEST(Shutdown, WaitsForAHoldAndRunsItsContinuation) {
  bool has_run = false;
  ThreadPool pool;
  detail::LaneState& lane = detail::Access::state(pool.default_lane());
  detail::Hold hold(lane);
  EXPECT_FALSE(pool.shutdown(std::chrono::steady_clock::now() + 10ms));
  detail::resume(lane, detail::make_item([&] { has_run = true; }));
  hold = {};
  EXPECT_TRUE(pool.shutdown());
  EXPECT_TRUE(has_run);
}

void run_random_script(Policy policy, const std::vector<int>& script) {
  std::vector<std::atomic<int>> runs(script.size());
  ThreadPool pool({.policy = policy, .min_threads = 2, .max_threads = 8, .idle_timeout = 1ms});
  const Lane lane = pool.lane("limited", {.max_concurrency = 1});
  for (std::size_t step = 0; step < script.size(); ++step) {
    const int value = script[step] / 8;
    const auto note = [&runs, step] { ++runs[step]; };
    switch (script[step] % 8) {
      case 0: pool.set_min_threads(value); break;
      case 1: pool.set_max_threads(value); break;
      case 2: lane.set_max_concurrency(value % 3); break;
      case 3: std::this_thread::sleep_for(value * 100us); break;
      default: break;
    }
    switch (value % 4) {
      case 0: pool.post(note); break;
      case 1: lane.post([&pool, note] { pool.post_local(note); }); break;
      case 2: lane.post([&pool, note] { pool.run(note).get(); }); break;
      default:
        lane.post([note] {
          const BlockingScope blocking;
          std::this_thread::sleep_for(200us);
          note();
        });
    }
  }
  RC_ASSERT(pool.shutdown(std::chrono::steady_clock::now() + patience));
  RC_ASSERT(std::ranges::all_of(runs, [](const auto& count) { return count == 1; }));
  RC_ASSERT(pool.stats().queued == 0);
}

TEST_P(EveryPolicy, AcceptedWorkRunsExactlyOnceUnderRandomLimitChanges) {
  const auto property = [] {
    run_random_script(GetParam(), *rc::gen::container<std::vector<int>>(
                                      rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 96))));
  };
  const rc::detail::TestParams seeded{.seed = 20261225};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), seeded);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

}  // namespace
}  // namespace poolwatch::testing
