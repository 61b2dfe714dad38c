// Whole incidents in virtual time, each under several seeds.
#include <gmock/gmock.h>

#include <algorithm>

#include "dotnet_simulator.hpp"

namespace dotnet_simulation {
namespace {

using namespace std::chrono_literals;
using Kind = Work::Kind;
using testing::DoubleNear;
using testing::Each;
using testing::Field;
using testing::Pointwise;

using Curve = std::vector<double>;

Curve threads_each_second(Simulator& pool, int seconds) {
  Curve curve;
  for (int second = 0; second < seconds; ++second) {
    pool.run_for(1s);
    curve.push_back(pool.threads());
  }
  return curve;
}

double seconds_until_goal(const Simulator& pool, int goal) {
  const auto change = std::ranges::find_if(pool.changes(), [&](const auto& each) { return each.to >= goal; });
  return change == pool.changes().end() ? -1 : std::chrono::duration<double>(change->at).count();
}

auto all_because(Reason reason) {
  return testing::AllOf(testing::Not(testing::IsEmpty()), Each(Field(&GoalChange::reason, reason)));
}

class DotnetSimulation : public testing::TestWithParam<std::uint32_t> {
 protected:
  static Simulator dotnet(int processors = 2) { return Simulator({processors, true, GetParam()}); }
  static Simulator framework() { return Simulator({2, false, GetParam()}); }

  /// A server that has answered requests before, as the real runtime's had when it was measured.
  static Simulator warm_dotnet() {
    Simulator pool = dotnet();
    pool.stream({Kind::sleep, 1ms}, 100);
    while (pool.goal() == 2) pool.run_for(10ms);
    return pool;
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, DotnetSimulation, testing::Values(1, 2, 3));

// The curves in the next four tests were measured on ASP.NET Core 9.0.4 with two processors.

TEST_P(DotnetSimulation, AddsAboutOneThreadASecondWhenNothingEnds) {
  Simulator pool = warm_dotnet();
  pool.stream({Kind::sleep, 60s}, 5);
  const Curve real{3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18};
  EXPECT_THAT(threads_each_second(pool, 15), Pointwise(DoubleNear(1), real));
}

TEST_P(DotnetSimulation, AddsFourThreadsASecondUnderSyncOverAsync) {
  Simulator pool = dotnet();
  pool.stream({Kind::declared_wait, 100ms}, 200);
  const Curve real{15, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72};
  EXPECT_EQ(threads_each_second(pool, 15), real);
}

TEST_P(DotnetSimulation, ClimbsSlowlyWhileSleepsTrickleThrough) {
  Simulator pool = dotnet();
  pool.stream({Kind::sleep, 100ms}, 200);
  const Curve real{3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 8, 8};
  EXPECT_THAT(threads_each_second(pool, 15), Pointwise(DoubleNear(5), real));
  EXPECT_GE(pool.threads(), 8);
  EXPECT_THAT(pool.changes(), Each(Field(&GoalChange::reason, testing::Ne(Reason::starvation))));
}

TEST_P(DotnetSimulation, ClimbsSlowlyWhenTheSleepsAreWrapped) {
  Simulator pool = dotnet();
  pool.stream({Kind::wrapped_sleep, 100ms}, 200);
  const Curve real{3, 5, 5, 5, 6, 7, 8, 9, 9, 11, 11, 11, 13, 14, 14};
  EXPECT_THAT(threads_each_second(pool, 15), Pointwise(DoubleNear(5), real));
}

TEST_P(DotnetSimulation, HiddenWaitsForQueuedItemsStallUntilTheGateHasAddedAThreadForEach) {
  Simulator pool = dotnet();
  pool.post({Kind::hidden_wait, 0ms}, 20);
  pool.run_for(9s);
  EXPECT_EQ(pool.completed(), 0);
  pool.run_for(11s);
  EXPECT_EQ(pool.completed(), 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(18.5, 0.1));
  EXPECT_THAT(std::span(pool.changes()).first(19), all_because(Reason::starvation));
}

TEST_P(DotnetSimulation, DeclaredWaitsForQueuedItemsEndAfterTwoSeconds) {
  Simulator pool = dotnet();
  pool.post({Kind::declared_wait, 0ms}, 20);
  pool.run_for(3s);
  EXPECT_EQ(pool.completed(), 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(2, 0.1));
  EXPECT_THAT(pool.changes(), all_because(Reason::cooperative_blocking));
  EXPECT_EQ(pool.goal(), 2);
}

TEST_P(DotnetSimulation, FrameworkTreatsDeclaredWaitsAsHidden) {
  Simulator pool = framework();
  pool.post({Kind::declared_wait, 0ms}, 20);
  pool.run_for(20s);
  EXPECT_EQ(pool.completed(), 40);
  EXPECT_THAT(seconds_until_goal(pool, 21), DoubleNear(18.5, 0.1));
}

TEST_P(DotnetSimulation, ParkedThreadsServeASecondBurstOfDeclaredWaitsAtOnce) {
  Simulator pool = dotnet();
  pool.post({Kind::declared_wait, 0ms}, 20);
  pool.run_for(10s);
  pool.post({Kind::declared_wait, 0ms}, 20);
  pool.run_for(10ms);
  EXPECT_EQ(pool.completed(), 80);
}

TEST_P(DotnetSimulation, RampOfDeclaredWaitsFollowsTheDelaySchedule) {
  const std::map<int, std::map<int, double>> seconds_by_processors_and_threads{
      {2, {{4, 0}, {8, 0.15}, {16, 1.05}, {24, 2.75}, {32, 4.75}, {64, 12.75}, {100, 21.75}}},
      {8, {{16, 0}, {24, 0.2}, {32, 0.6}, {64, 4.2}, {100, 12}}}};
  for (const auto& [processors, schedule] : seconds_by_processors_and_threads) {
    Simulator pool = dotnet(processors);
    pool.post({Kind::declared_wait, 1h}, 100);
    pool.run_for(22s);
    for (const auto& [threads, seconds] : schedule) {
      // Each delay is noticed up to one tick late.
      EXPECT_THAT(seconds_until_goal(pool, threads), DoubleNear(seconds, 0.002 * threads))
          << threads << " threads on " << processors << " processors";
    }
  }
}

TEST_P(DotnetSimulation, CpuBoundWorkEarnsOnlyTheWave) {
  Simulator pool = dotnet();
  pool.stream({Kind::compute, 10ms}, 240);
  pool.run_for(30s);
  EXPECT_EQ(pool.threads(), 3);
  EXPECT_GT(pool.changes().size(), 50) << "the goal never rests under a steady load";
}

TEST_P(DotnetSimulation, NoiseInCpuBoundWorkIsNotMistakenForGain) {
  Simulator pool = dotnet();
  pool.stream({Kind::compute, 10ms, 0.9}, 240);
  pool.run_for(30s);
  EXPECT_LE(pool.threads(), 4);
}

TEST_P(DotnetSimulation, LongComputationsEarnThreadsOnlySlowly) {
  Simulator pool = dotnet();
  pool.post({Kind::compute, 5s}, 20);
  pool.run_for(55s);
  EXPECT_EQ(pool.completed(), 20);
  EXPECT_THAT(pool.threads(), testing::AllOf(testing::Gt(2), testing::Lt(10)));
}

TEST_P(DotnetSimulation, FindsTheThreadsThatNoisyBlockingWorkNeeds) {
  Simulator pool = dotnet();
  pool.stream({Kind::sleep, 10ms, 1.0}, 1000);  // Ten threads, by Little's law.
  pool.run_for(40s);
  EXPECT_GT(pool.completed(), 39'900) << "the backlog is gone";
  EXPECT_LT(pool.threads(), 40);
}

TEST_P(DotnetSimulation, FollowsAStepFromComputingToBlockingAndBack) {
  Simulator pool = dotnet();
  pool.stream({Kind::compute, 5ms}, 500);
  pool.run_for(10s);
  EXPECT_LE(pool.goal(), 3);

  pool.stream({Kind::sleep, 20ms}, 500);
  pool.run_for(20s);
  const int while_blocking = pool.threads();
  EXPECT_GE(while_blocking, 10);

  pool.drop_queued_work();
  pool.stream({Kind::compute, 1ms}, 100);
  pool.run_for(25s);
  EXPECT_LE(pool.threads(), 2);
  EXPECT_LE(pool.goal(), 6);
}

TEST_P(DotnetSimulation, AnIdlePoolLosesEveryThreadAndKeepsTheMinimumAsItsGoal) {
  Simulator pool = dotnet();
  pool.post({Kind::sleep, 10s}, 8);
  pool.run_for(17s);
  ASSERT_EQ(pool.goal(), 8);
  pool.run_for(20s);
  EXPECT_EQ(pool.threads(), 0);
  EXPECT_EQ(pool.goal(), 2);
  EXPECT_EQ(pool.changes().back().reason, Reason::thread_timed_out);
}

TEST_P(DotnetSimulation, NoRuleTakesTheGoalPastTheMaximum) {
  for (const Work& work : {Work{Kind::sleep, 5ms}, Work{Kind::sleep, 1h}, Work{Kind::declared_wait, 1h}}) {
    Simulator pool = dotnet();
    pool.set_limits(2, 6);
    pool.post(work, 20'000);
    pool.run_for(10s);
    EXPECT_EQ(pool.threads(), 6);
    EXPECT_THAT(pool.changes(), Each(Field(&GoalChange::to, testing::Le(6))));
  }
}

TEST_P(DotnetSimulation, AHighMinimumEndsStarvationAndCreatesOnlyTheThreadsNeeded) {
  Simulator pool = dotnet();
  pool.set_limits(256, 1000);
  EXPECT_EQ(pool.threads(), 0);
  pool.stream({Kind::sleep, 100ms}, 200);
  pool.run_for(5s);
  EXPECT_GE(pool.completed(), 980);
  EXPECT_LE(pool.threads(), 21);
}

}  // namespace
}  // namespace dotnet_simulation
