// Whole incidents in virtual time, each under several seeds.
#include <gmock/gmock.h>

#include <algorithm>

#include <map>
#include <optional>
#include <span>

#include "simulator/simulator.hpp"

namespace poolwatch::simulator::dotnet_incidents {
namespace {

using namespace std::chrono_literals;
using testing::DoubleNear;
using testing::Each;
using testing::Field;
using testing::Pointwise;

using Curve = std::vector<double>;
using Stages = std::vector<Stage>;

Stages sleeps(Duration time, double sigma = 0) { return {pause({time, sigma})}; }
Stages computes(Duration time, double sigma = 0) { return {compute({time, sigma})}; }
Stages declared_wait(Duration time) { return {pause({time}, Blocking::declared)}; }
Stages hidden_wait(Duration time) { return {pause({time}, Blocking::hidden_task)}; }
Stages wrapped_sleep(Duration time) { return {{.action = Stage::Action::next_item}, pause({time})}; }

void stream(Simulator& pool, Stages stages, double rate) {
  pool.set_traffic(0, {.stages = std::move(stages), .rate = rate, .is_even = true});
}

void post(Simulator& pool, Stages stages, int count) {
  pool.set_traffic(0, {.stages = std::move(stages)});
  pool.burst(0, count);
}

Curve threads_each_second(Simulator& pool, int seconds) {
  Curve curve;
  for (int second = 0; second < seconds; ++second) {
    pool.run_for(1s);
    curve.push_back(pool.snapshot().threads);
  }
  return curve;
}

double seconds_until_goal(const Simulator& pool, int goal) {
  const auto change =
      std::ranges::find_if(pool.goal_changes(), [&](const auto& each) { return each.to >= goal; });
  return change == pool.goal_changes().end() ? -1 : std::chrono::duration<double>(change->at).count();
}

auto all_because(Reason reason) {
  return testing::AllOf(testing::Not(testing::IsEmpty()), Each(Field(&GoalChange::reason, reason)));
}

class DotnetSimulation : public testing::TestWithParam<std::uint32_t> {
 protected:
  static Simulator dotnet(int processors = 2) {
    return Simulator(
        {.policy = Policy::dotnet, .processors = processors, .seed = GetParam(), .routes = {{}}});
  }
  static Simulator framework() {
    return Simulator({.policy = Policy::dotnet_framework, .seed = GetParam(), .routes = {{}}});
  }

  /// A server that has answered requests before, as the real runtime's had when it was measured.
  static Simulator warm_dotnet() {
    Simulator pool = dotnet();
    stream(pool, sleeps(1ms), 100);
    while (pool.snapshot().goal == 2) pool.run_for(10ms);
    return pool;
  }

  /// Hill climbing is random, so: the threads after 15 s in each of many runs, sorted. As in the benchmark, a
  /// run begins with a check that the server is up and 1 to 10 quick requests, and a bystander asks beside
  /// the load.
  static Curve threads_after_incidents(const Stages& stages, std::optional<int> warm_ups = {},
                                       int runs = 20) {
    Curve ends;
    for (int run = 0; run < runs; ++run) {
      Simulator pool({.policy = Policy::dotnet, .seed = runs * GetParam() + run, .routes = {{}, {}}});
      post(pool, {}, 1);
      const int requests = warm_ups.value_or(1 + run % 10);
      for (int sent = 0; sent < requests; ++sent) {
        pool.run_for(2ms);
        post(pool, sleeps(1ms), 1);
        pool.run_for(1000ms / requests);
      }
      stream(pool, stages, 200);
      pool.set_traffic(1, {.rate = 20, .is_even = true});
      ends.push_back(threads_each_second(pool, 15).back());
      EXPECT_THAT(pool.goal_changes(), Each(Field(&GoalChange::reason, testing::Ne(Reason::starvation))));
    }
    std::ranges::sort(ends);
    return ends;
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, DotnetSimulation, testing::Values(1, 2, 3));

// The figures in the next five tests were measured on ASP.NET Core 9.0.4 with two processors.

TEST_P(DotnetSimulation, AddsAboutOneThreadASecondWhenNothingEnds) {
  Simulator pool = warm_dotnet();
  stream(pool, sleeps(60s), 5);
  const Curve real{3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18};
  EXPECT_THAT(threads_each_second(pool, 15), Pointwise(DoubleNear(1), real));
}

TEST_P(DotnetSimulation, AddsFourThreadsASecondUnderSyncOverAsync) {
  Simulator pool = dotnet();
  stream(pool, declared_wait(100ms), 200);
  const Curve real{15, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72};
  EXPECT_EQ(threads_each_second(pool, 15), real);
}

TEST_P(DotnetSimulation, ClimbsSlowlyAndUnevenlyWhileSleepsTrickleThrough) {
  // Twenty real runs ended at 5 to 19 threads, with a median of 10; ten of them at 9 or fewer.
  const Curve ends = threads_after_incidents(sleeps(100ms));
  EXPECT_LE(ends[ends.size() / 4], 9);
  EXPECT_NEAR(ends[ends.size() / 2], 10, 4);
  EXPECT_GE(ends.back(), 14);
}

TEST_P(DotnetSimulation, TheRequestsBeforeAnIncidentSteerTheClimb) {
  // Real runs ended at a median of 6.5 threads after one such request, and of 12 after two. Ours is 16
  // after two, at the edge of the bound, so it takes more runs to measure.
  const Curve after_one = threads_after_incidents(sleeps(100ms), 1);
  const Curve after_two = threads_after_incidents(sleeps(100ms), 2, 100);
  EXPECT_NEAR(after_one[after_one.size() / 2], 6.5, 2);
  EXPECT_NEAR(after_two[after_two.size() / 2], 12, 4);
}

TEST_P(DotnetSimulation, ClimbsSlowlyWhenTheSleepsAreWrapped) {
  // Ten real runs ended at 12 to 23 threads, with a median of 15.
  const Curve ends = threads_after_incidents(wrapped_sleep(100ms));
  EXPECT_NEAR(ends[ends.size() / 2], 15, 3);
}

TEST_P(DotnetSimulation, HiddenWaitsForQueuedItemsStallUntilTheGateHasAddedAThreadForEach) {
  Simulator pool = dotnet();
  post(pool, hidden_wait(0ms), 20);
  pool.run_for(9s);
  EXPECT_EQ(pool.snapshot().completed, 0);
  pool.run_for(11s);
  EXPECT_EQ(pool.snapshot().completed, 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(18.5, 0.1));
  EXPECT_THAT(std::span(pool.goal_changes()).first(19), all_because(Reason::starvation));
}

TEST_P(DotnetSimulation, DeclaredWaitsForQueuedItemsEndAfterTwoSeconds) {
  Simulator pool = dotnet();
  post(pool, declared_wait(0ms), 20);
  pool.run_for(3s);
  EXPECT_EQ(pool.snapshot().completed, 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(2, 0.1));
  EXPECT_THAT(pool.goal_changes(), all_because(Reason::cooperative_blocking));
  EXPECT_EQ(pool.snapshot().goal, 2);
}

TEST_P(DotnetSimulation, FrameworkTreatsDeclaredWaitsAsHidden) {
  Simulator pool = framework();
  post(pool, declared_wait(0ms), 20);
  pool.run_for(20s);
  EXPECT_EQ(pool.snapshot().completed, 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(18.5, 0.1));
}

TEST_P(DotnetSimulation, ParkedThreadsServeASecondBurstOfDeclaredWaitsAtOnce) {
  Simulator pool = dotnet();
  post(pool, declared_wait(0ms), 20);
  pool.run_for(10s);
  post(pool, declared_wait(0ms), 20);
  pool.run_for(10ms);
  EXPECT_EQ(pool.snapshot().completed, 80);
}

TEST_P(DotnetSimulation, RampOfDeclaredWaitsFollowsTheDelaySchedule) {
  const std::map<int, std::map<int, double>> seconds_by_processors_and_threads{
      {2, {{4, 0}, {8, 0.15}, {16, 1.05}, {24, 2.75}, {32, 4.75}, {64, 12.75}, {100, 21.75}}},
      {8, {{16, 0}, {24, 0.2}, {32, 0.6}, {64, 4.2}, {100, 12}}}};
  for (const auto& [processors, schedule] : seconds_by_processors_and_threads) {
    Simulator pool = dotnet(processors);
    post(pool, declared_wait(1h), 100);
    pool.run_for(22s);
    for (const auto& [threads, seconds] : schedule) {
      // Each delay is noticed up to one tick late.
      EXPECT_THAT(seconds_until_goal(pool, threads), DoubleNear(seconds, 0.002 * threads))
          << threads << " threads on " << processors << " processors";
    }
  }
}

// Under the next test's load, ASP.NET Core 9 peaked at 5 threads in one run and 7 in another.

TEST_P(DotnetSimulation, CpuBoundWorkEarnsOnlyTheWave) {
  Simulator pool = dotnet();
  stream(pool, computes(10ms), 240);
  pool.run_for(30s);
  EXPECT_THAT(pool.snapshot().threads, testing::AllOf(testing::Ge(4), testing::Le(7)));
  EXPECT_GT(pool.goal_changes().size(), 50) << "the goal never rests under a steady load";
}

TEST_P(DotnetSimulation, NoiseInCpuBoundWorkIsNotMistakenForGain) {
  Simulator pool = dotnet();
  stream(pool, computes(9ms, 0.5), 240);
  pool.run_for(30s);
  EXPECT_LE(pool.snapshot().threads, 7);
}

TEST_P(DotnetSimulation, LongComputationsEarnThreadsOnlySlowly) {
  Simulator pool = dotnet();
  post(pool, computes(5s), 20);
  pool.run_for(55s);
  EXPECT_EQ(pool.snapshot().completed, 20);
  EXPECT_THAT(pool.snapshot().threads, testing::AllOf(testing::Gt(2), testing::Lt(10)));
}

TEST_P(DotnetSimulation, FindsTheThreadsThatNoisyBlockingWorkNeeds) {
  Simulator pool = dotnet();
  stream(pool, sleeps(8825us, 0.5), 1000);  // Ten threads, by Little's law.
  pool.run_for(40s);
  EXPECT_GT(pool.snapshot().completed, 39'900) << "the backlog is gone";
  EXPECT_LT(pool.snapshot().threads, 40);
}

TEST_P(DotnetSimulation, FollowsAStepFromComputingToBlockingAndBack) {
  Simulator pool = dotnet();
  stream(pool, computes(5ms), 500);
  pool.run_for(10s);
  EXPECT_LE(pool.snapshot().goal, 3);

  stream(pool, sleeps(20ms), 500);
  pool.run_for(20s);
  const int while_blocking = pool.snapshot().threads;
  EXPECT_GE(while_blocking, 10);

  stream(pool, computes(1ms), 100);
  while (pool.snapshot().queued > 0) pool.run_for(1s);
  pool.run_for(25s);
  EXPECT_LE(pool.snapshot().threads, 2);
  EXPECT_LE(pool.snapshot().goal, 6);
}

TEST_P(DotnetSimulation, AnIdlePoolLosesEveryThreadAndKeepsTheMinimumAsItsGoal) {
  Simulator pool = dotnet();
  post(pool, sleeps(10s), 8);
  pool.run_for(17s);
  ASSERT_GE(pool.snapshot().goal, 8);
  pool.run_for(20s);
  EXPECT_EQ(pool.snapshot().threads, 0);
  EXPECT_EQ(pool.snapshot().goal, 2);
  EXPECT_EQ(pool.goal_changes().back().reason, Reason::thread_timed_out);
}

TEST_P(DotnetSimulation, NoRuleTakesTheGoalPastTheMaximum) {
  for (const Stages& work : {sleeps(5ms), sleeps(1h), declared_wait(1h)}) {
    Simulator pool = dotnet();
    pool.set_thread_limits(2, 6);
    post(pool, work, 20'000);
    pool.run_for(10s);
    EXPECT_EQ(pool.snapshot().threads, 6);
    EXPECT_THAT(pool.goal_changes(), Each(Field(&GoalChange::to, testing::Le(6))));
  }
}

TEST_P(DotnetSimulation, AHighMinimumEndsStarvationAndCreatesOnlyTheThreadsNeeded) {
  Simulator pool = dotnet();
  pool.set_thread_limits(256, 1000);
  EXPECT_EQ(pool.snapshot().threads, 0);
  stream(pool, sleeps(100ms), 200);
  pool.run_for(5s);
  EXPECT_GE(pool.snapshot().completed, 980);
  EXPECT_LE(pool.snapshot().threads, 21);
}

}  // namespace
}  // namespace poolwatch::simulator::dotnet_incidents
