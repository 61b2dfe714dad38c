#include "poolwatch/parallel.hpp"

#include <climits>
#include <list>
#include <vector>

#include "library/helpers.hpp"

namespace poolwatch::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(ParallelFor, VisitsEveryIndexOnce) {
  ThreadPool pool = pool_of(4);
  for (const std::size_t count : {0, 1, 2, 3, 17, 1000, 100'000}) {
    std::vector<int> visits(count);
    parallel_for(pool, 0, visits.size(), [&](std::size_t i) { ++visits.at(i); });
    EXPECT_THAT(visits, Each(1)) << count;
  }
}

TEST(ParallelFor, CountsAcrossZeroAndUpToTheEndOfItsType) {
  ThreadPool pool = pool_of(2);
  const auto indices = [&](auto first, auto last) {
    std::vector<long long> seen;
    parallel_for(pool, first, last, [&](auto i) { seen.push_back(i); }, {.max_parallelism = 1});
    return seen;
  };
  EXPECT_THAT(indices(-2, 2), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(indices(INT_MAX - 2, INT_MAX), ElementsAre(INT_MAX - 2, INT_MAX - 1));
  EXPECT_THAT(indices(LLONG_MIN, LLONG_MIN + 1), ElementsAre(LLONG_MIN));
  EXPECT_THAT(indices(5, 2), ElementsAre());
  EXPECT_THAT(indices(0U, -1), ElementsAre());
  EXPECT_THROW(indices(-1, 3U), std::invalid_argument);
}

TEST(ParallelFor, ReachesItsParallelismAndNoMore) {
  ThreadPool pool = pool_of(6);
  Overlap overlap;
  const auto body = [&](int) {
    overlap.enter();
    EXPECT_TRUE(eventually([&] { return overlap.peak() >= 3; }));
    overlap.leave();
    overlap.linger();
  };
  parallel_for(pool, 0, 60, body, {.max_parallelism = 3});
  EXPECT_EQ(overlap.peak(), 3);
  EXPECT_THROW(parallel_for(pool, 0, 1, body, {.max_parallelism = -1}), std::invalid_argument);
}

TEST(ParallelFor, NeedsNoFreeWorker) {
  Gate gate;
  ThreadPool pool = pool_of(1);
  pool.post([&] { gate.wait(); });
  int sum = 0;
  parallel_for(pool, 0, 10, [&](int i) { sum += i; });
  gate.open();
  pool.shutdown();  // The helper runs now, when the body is long gone.
  EXPECT_EQ(sum, 45);
}

TEST(ParallelFor, NestsInsideALaneOfOne) {
  ThreadPool pool = pool_of(2);
  std::atomic<int> cells = 0;
  const auto row = [&](int) { parallel_for(pool, 0, 50, [&](int) { ++cells; }); };
  pool.lane("narrow", {.max_concurrency = 1}).run([&] { parallel_for(pool, 0, 50, row); }).get();
  EXPECT_EQ(cells, 2500);
}

TEST(ParallelFor, AnErrorStopsTheLoop) {
  ThreadPool pool = pool_of(3);
  const auto body = [](long long i) {
    if (i == 1000) throw std::runtime_error("1000");
  };
  EXPECT_THAT([&] { parallel_for(pool, 0, LLONG_MAX, body); }, throws_runtime_error("1000"));
}

TEST(ParallelFor, AnErrorIsRethrownOnlyAfterTheRunningIterations) {
  ThreadPool pool = pool_of(1);
  Gate thrown;
  std::atomic<bool> helper_ended = false;
  const auto body = [&](int) {
    if (is_on_worker()) {
      thrown.wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      helper_ended = true;
      return;
    }
    EXPECT_TRUE(eventually([&] { return thrown.arrivals() == 1; }));
    thrown.open();
    throw std::runtime_error("caller");
  };
  EXPECT_THAT([&] { parallel_for(pool, 0, 100, body); }, throws_runtime_error("caller"));
  EXPECT_TRUE(helper_ended);
}

TEST(ParallelFor, AHelperLetsOtherWorkRun) {
  ThreadPool pool = pool_of(1);
  std::atomic<bool> is_posted = false;
  std::atomic<bool> has_run = false;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const auto body = [&](long long) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("it starved");
    if (is_on_worker() && !is_posted.exchange(true)) pool.post([&] { has_run = true; });
    if (has_run) throw std::runtime_error("it ran");
  };
  EXPECT_THAT([&] { parallel_for(pool, 0, LLONG_MAX, body, {.max_parallelism = 2}); },
              throws_runtime_error("it ran"));
}

TEST(ParallelFor, AStoppedPoolRefusesBeforeAnyIteration) {
  ThreadPool pool = pool_of(1);
  pool.shutdown();
  EXPECT_THROW(parallel_for(pool, 0, 10, [](int) { ADD_FAILURE(); }), PoolStopped);
}

TEST(ParallelForEach, ChangesTheElementsOfAVectorOrAList) {
  ThreadPool pool = pool_of(3);
  const auto twice = [](int& value) { value *= 2; };
  std::vector vector{1, 2, 3};
  std::list list{1, 2, 3};
  parallel_for_each(pool, vector, twice);
  parallel_for_each(pool, list, twice);
  EXPECT_THAT(vector, ElementsAre(2, 4, 6));
  EXPECT_THAT(list, ElementsAre(2, 4, 6));
}

TEST(ParallelForEach, AsManyElementsAsPlacesAllRunAtOnce) {
  ThreadPool pool = pool_of(4);
  std::atomic<int> started = 0;
  const auto body = [&](int) {
    ++started;
    EXPECT_TRUE(eventually([&] { return started == 5; }));
  };
  parallel_for_each(pool, std::vector<int>(5), body, {.max_parallelism = 5});
}

}  // namespace
}  // namespace poolwatch::testing
