#include <gmock/gmock.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>

#include "native/probe_source.hpp"
#include "poolwatch/probe.hpp"
#include "support/waiting.hpp"

namespace poolwatch::native {
namespace {

using namespace std::chrono_literals;
using testing::eventually;

class ProbedPool : public ::testing::Test {
 protected:
  Observation observe() { return source->observe(Depth::sample); }

  Probe probe{{.name = "render", .threads = 2}};
  std::shared_ptr<Source> source = make_probe_source(probe);
};

TEST_F(ProbedPool, AFullAsioPoolShowsItsBlockedWorkersAndTheirOrigin) {
  testing::Gate gate;
  boost::asio::thread_pool pool(2);
  const int line = __LINE__ + 1;
  for (int job = 0; job < 5; ++job) boost::asio::post(pool, probe.wrap([&] { gate.wait(); }));
  EXPECT_TRUE(eventually([&] {
    const LaneObservation lane = observe().lanes.at(0);
    return lane.workers.blocked == 2 && lane.blocked_time > 20ms && lane.oldest_queued_age > 20ms;
  }));
  const Observation seen = observe();
  gate.open();
  pool.join();

  EXPECT_EQ(seen.growth, Growth::never);
  EXPECT_EQ(seen.max_threads, 2);
  EXPECT_EQ(seen.available, 0);
  EXPECT_EQ(seen.queued, 3);
  EXPECT_EQ(seen.lanes.at(0).origin, "other_pools_test.cpp:" + std::to_string(line));
  EXPECT_EQ(observe().completed, 5);
}

TEST_F(ProbedPool, AJobThatComputesIsRunningAndIsChargedItsTime) {
  std::atomic<bool> is_enough = false;
  boost::asio::thread_pool pool(2);
  boost::asio::post(pool, probe.wrap([&] {
    while (!is_enough) {
    }
  }));
  EXPECT_TRUE(eventually([&] {
    const LaneObservation lane = observe().lanes.at(0);
    return lane.workers.running == 1 && lane.cpu_time > 20ms;
  }));
  is_enough = true;
  pool.join();
}

TEST_F(ProbedPool, JobsThatAStoppedAsioPoolDropsLeaveTheQueue) {
  {
    boost::asio::thread_pool pool(1);
    pool.stop();
    for (int job = 0; job < 3; ++job) boost::asio::post(pool, probe.wrap([] {}));
    EXPECT_EQ(observe().queued, 3);
  }
  EXPECT_EQ(observe().queued, 0);
  EXPECT_EQ(observe().completed, 0);
}

TEST_F(ProbedPool, ManyThreadsCopyAndCallOneJob) {
  std::atomic<int> calls = 0;
  const auto job = probe.wrap([&] { ++calls; });
  boost::asio::thread_pool pool(2);
  for (int round = 0; round < 500; ++round) {
    boost::asio::post(pool, std::cref(job));
    boost::asio::post(pool, [&] { boost::asio::post(pool, job); });
  }
  pool.join();
  EXPECT_EQ(calls, 1'000);
  EXPECT_EQ(observe().lanes.at(0).submitted, 1'000);
  EXPECT_EQ(observe().queued, 0);
}

// Debian's oneTBB is not built for ThreadSanitizer, which then sees none of its synchronisation.
#ifndef __SANITIZE_THREAD__

TEST_F(ProbedPool, OneTbbRunsNestedJobsAndLoopBodies) {
  const std::function<void(int)> split = [&](int depth) {
    if (depth == 0) return;
    tbb::task_group group;
    for (int half = 0; half < 2; ++half) group.run(probe.wrap([&, depth] { split(depth - 1); }));
    group.wait();
  };
  split(9);
  EXPECT_EQ(observe().completed, 1'022);

  std::atomic<int> sum = 0;
  tbb::parallel_for(0, 100, probe.wrap([&](int index) { sum += index; }));
  EXPECT_EQ(sum, 4'950);
  EXPECT_EQ(observe().completed, 1'122);
  EXPECT_EQ(observe().queued, 0);
}

TEST_F(ProbedPool, JobsThatOneTbbCancelsAfterAnExceptionLeaveTheQueue) {
  tbb::task_group group;
  for (int job = 0; job < 100; ++job) group.run(probe.wrap([] { throw std::range_error("no"); }));
  EXPECT_THROW(group.wait(), std::range_error);
  EXPECT_TRUE(eventually([&] { return observe().queued == 0; }));
  const LaneObservation lane = observe().lanes.at(0);
  EXPECT_EQ(lane.submitted, 100);
  EXPECT_EQ(lane.started, lane.completed);
  EXPECT_EQ(lane.workers.active(), 0);
}

#endif

}  // namespace
}  // namespace poolwatch::native
