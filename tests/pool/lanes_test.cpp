#include <numeric>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

struct CountingJob final : detail::Job {
  void run() override { ++runs; }
  void discard() noexcept override { ++discards; }
  std::atomic<int> runs = 0, discards = 0;
};

TEST(Lane, NamesAreUniqueAndCapped) {
  ThreadPool pool;
  const Lane first = pool.lane("a", {.max_concurrency = 3});
  EXPECT_EQ(pool.lane("a"), first);
  EXPECT_EQ(stats_of(pool, pool.lane("a")).limit, 3);
  EXPECT_EQ(pool.find_lane("default"), pool.default_lane());
  EXPECT_EQ(pool.find_lane("b"), std::nullopt);
  EXPECT_THROW(pool.lane(""), std::invalid_argument);
  for (int lane = 2; lane < ThreadPool::max_lanes; ++lane) pool.lane(std::to_string(lane));
  EXPECT_THROW(pool.lane("one too many"), std::length_error);
  EXPECT_EQ(pool.lane("255").run([] { return 5; }).get(), 5);
}

TEST_P(EveryPolicy, ALimitHoldsTheExcessInItsLaneWhileOthersRun) {
  Gate gate;
  ThreadPool pool(fixed(GetParam(), 8));
  const Lane lane = pool.lane("slow", {.max_concurrency = 3});
  for (int item = 0; item < 10; ++item) lane.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 3 && stats_of(pool, lane).blocked == 3; }));
  pool.run([] {}).get();
  const LaneStats held = stats_of(pool, lane);
  EXPECT_EQ(held.queued, 7);
  EXPECT_EQ(held.submitted, 10);
  EXPECT_EQ(held.started, 3);
  EXPECT_TRUE(held.held_by_limit);
  EXPECT_THAT(held.origin, HasSubstr("lanes_test.cpp:"));

  EXPECT_FALSE(lane.set_max_concurrency(-1));
  EXPECT_TRUE(lane.set_max_concurrency(5));
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 5; }));
  gate.open();
  pool.shutdown();
  EXPECT_EQ(stats_of(pool, lane).completed, 10);
}

TEST_P(EveryPolicy, ALimitOfOneNeverOverlapsAndLosesNoWakeUp) {
  int unguarded = 0;
  std::atomic<int> inside = 0, overlaps = 0;
  auto pool = pool_with(fixed(GetParam(), 4), {.has_monitor = false});
  const Lane lane = pool.lane("serial", {.max_concurrency = 1});
  for (int item = 0; item < 20'000; ++item) {
    lane.post([&] {
      overlaps += inside++;
      ++unguarded;
      --inside;
    });
  }
  pool.shutdown();
  EXPECT_EQ(overlaps, 0);
  EXPECT_EQ(unguarded, 20'000);
}

TEST_P(EveryPolicy, ChildrenAndContinuationsCarryTheLaneAndPassItsLimit) {
  ThreadPool pool(fixed(GetParam(), 2));
  const Lane lane = pool.lane("one", {.max_concurrency = 1});
  const auto parent = lane.run([&] {
    Promise<> promise;
    const auto resumed = promise.task();
    detail::resume(detail::Access::state(lane),
                   detail::make_item([promise = std::move(promise)]() mutable { promise.set_value(); }));
    return resumed.wait_for(patience) && pool.run([] {}).wait_for(patience);
  });
  EXPECT_TRUE(parent.get());
  pool.shutdown();
  EXPECT_EQ(stats_of(pool, lane).completed, 3);
  EXPECT_EQ(stats_of(pool, lane).submitted, 1);
}

TEST_P(EveryPolicy, AJobKeepsItsSlotUntilItFinishes) {
  CountingJob first, second;
  ThreadPool pool(fixed(GetParam(), 2));
  const Lane lane = pool.lane("one", {.max_concurrency = 1});
  detail::LaneState& state = detail::Access::state(lane);
  detail::submit(state, &first);
  EXPECT_TRUE(eventually([&] { return stats_of(pool, lane).completed == 1; }));
  detail::submit(state, &second);
  EXPECT_TRUE(eventually([&] { return stats_of(pool, lane).oldest_queued_age > 20ms; }));
  EXPECT_FALSE(detail::revoke(state, first));
  detail::finish(state, first);
  EXPECT_TRUE(eventually([&] { return second.runs == 1; }));
  detail::finish(state, second);

  const LaneStats stats = stats_of(pool, lane);
  for (const Histogram& histogram : {stats.queue_wait, stats.run_time}) {
    EXPECT_EQ(std::reduce(histogram.counts.begin(), histogram.counts.end()), 2);
    EXPECT_GT(histogram.sum, 20ms);
  }
}

TEST_P(EveryPolicy, ARevokedJobLeavesTheGaugeAtOnceAndIsDroppedWhileWorkersAreStuck) {
  Gate gate;
  std::array<CountingJob, 3> jobs;
  ThreadPool pool(fixed(GetParam(), 1));
  detail::LaneState& state = detail::Access::state(pool.lane("requests"));
  pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 1; }));
  for (CountingJob& job : jobs) detail::submit(state, &job);
  EXPECT_TRUE(detail::revoke(state, jobs[0]) && detail::revoke(state, jobs[2]));
  EXPECT_TRUE(eventually([&] { return jobs[0].discards == 1 && pool.stats().queued == 1; }));
  gate.open();
  pool.shutdown();
  EXPECT_THAT((std::array{+jobs[0].runs, +jobs[1].runs, +jobs[2].runs}), ElementsAre(0, 1, 0));
  EXPECT_EQ(jobs[2].discards, 1);
  EXPECT_EQ(pool.stats().completed, 2);
}

TEST(Lane, OneLaneCannotTakeTheLastWorkers) {
  Gate gate;
  ThreadPool pool({.min_threads = 2, .max_threads = 8});
  const Lane greedy = pool.lane("greedy");
  for (int item = 0; item < 20; ++item) greedy.post([&] { gate.wait(); });
  EXPECT_TRUE(
      eventually([&] { return gate.arrivals() >= 6 && stats_of(pool, greedy).oldest_queued_age > 50ms; }));
  EXPECT_TRUE(pool.lane("other").run([] {}).wait_for(patience));
  EXPECT_TRUE(pool.run([] {}).wait_for(patience));
  EXPECT_EQ(gate.arrivals(), 6);
  gate.open();
}

TEST(Lane, ANewcomerGoesAheadOfALaneThatHasUsedTheProcessor) {
  std::atomic<int> heavy_done = 0;
  std::atomic<bool> is_over = false;
  ThreadPool pool(fixed(Policy::adaptive, 1));
  const Lane heavy = pool.lane("heavy"), light = pool.lane("light");
  for (int item = 0; item < 5000; ++item) {
    heavy.post([&] {
      spin_until([&, until = detail::Clock::now() + 2ms] { return is_over || detail::Clock::now() > until; });
      ++heavy_done;
    });
  }
  EXPECT_TRUE(eventually([&] { return stats_of(pool, heavy).cpu_time > 10ms; }));
  EXPECT_LT(light.run([&] { return heavy_done.load(); }).get(), 4000);
  is_over = true;
}

TEST(Lane, ABatchWakesAWorkerOnlyAtItsEnd) {
  auto pool = pool_with({}, {.has_monitor = false});
  Task<> task;
  {
    const detail::WakeBatch batch(detail::Access::state(pool.default_lane()));
    task = pool.run([] {});
    EXPECT_EQ(pool.stats().threads, 0);
  }
  EXPECT_TRUE(task.wait_for(patience));
}

}  // namespace
}  // namespace poolwatch::testing
