// One rule at a time, on censuses made by hand.
#include "control/dotnet_policy.hpp"

#include <gtest/gtest.h>

namespace dotnet_rules {
namespace {

using namespace std::chrono_literals;
using poolwatch::Reason;
using poolwatch::control::Decision;
using poolwatch::control::Duration;

/// Two processors, both workers stuck in an item, and more work waiting.
class DotnetRules : public testing::Test {
 protected:
  DotnetRules() {
    goal_after(0ms);
    goal_after(0ms);  // The gate wakes one census after the workers.
  }

  int goal_after(Duration wait) {
    census.now += wait;
    census.process_cpu_time += 2 * wait * cpu_percent / 100;
    decision = policy.step(census);
    return decision.goal;
  }

  poolwatch::control::DotnetPolicy policy{{.processors = 2, .cooperative_blocking = true, .seed = 1}, 2};
  poolwatch::control::Census census{
      .min_threads = 2, .max_threads = 100, .threads = 2, .active = 2, .work_waiting = true, .started = 2};
  int cpu_percent = 0;
  Decision decision;
};

TEST_F(DotnetRules, TheGateAddsAThreadAfterHalfASecondWithoutProgress) {
  EXPECT_EQ(goal_after(499ms), 2);
  EXPECT_EQ(goal_after(1ms), 3);
  EXPECT_EQ(decision.reason, Reason::starvation);
}

TEST_F(DotnetRules, ProgressJustAfterOneCheckSatisfiesTheNextEvenIfThatIsLate) {
  ++census.started;
  goal_after(100us);
  EXPECT_EQ(goal_after(510ms), 2);
  EXPECT_EQ(goal_after(500ms), 3);
}

TEST_F(DotnetRules, TheGateWaitsASecondForEachWorkerWhenTheCpuIsBusy) {
  cpu_percent = 80;
  for (int check = 1; check < 4; ++check) EXPECT_EQ(goal_after(500ms), 2);
  EXPECT_EQ(goal_after(500ms), 3);
}

TEST_F(DotnetRules, TheGateIsPromptWhenTheCpuIsNotQuiteBusy) {
  cpu_percent = 79;
  EXPECT_EQ(goal_after(500ms), 3);
  EXPECT_EQ(decision.reason, Reason::starvation);
}

TEST_F(DotnetRules, TheGateCountsTimeAndCpuFromTheFirstWork) {
  policy = poolwatch::control::DotnetPolicy({.processors = 2}, 2);
  policy.step({.min_threads = 2, .max_threads = 100});
  census.process_cpu_time = 1h;
  EXPECT_EQ(goal_after(100ms), 2);
  EXPECT_EQ(goal_after(2ms), 2);
  EXPECT_EQ(goal_after(499ms), 2);
  EXPECT_EQ(goal_after(1ms), 3);
}

TEST_F(DotnetRules, TheGateIsSilentWhenNoWorkWaits) {
  census.work_waiting = false;
  EXPECT_EQ(goal_after(1h), 2);
}

TEST_F(DotnetRules, TheGateAddsNoSecondThreadBeforeTheFirstHasStarted) {
  EXPECT_EQ(goal_after(1s), 3);
  census.active = 1;
  EXPECT_EQ(goal_after(1s), 3);
}

TEST_F(DotnetRules, TheEndOfAnIdleSpellIsNotStarvation) {
  census.active = 0;
  census.work_waiting = false;
  goal_after(500ms);
  census.active = 2;
  census.work_waiting = true;
  EXPECT_EQ(goal_after(10s), 2);
  EXPECT_EQ(goal_after(2ms), 2);
}

TEST_F(DotnetRules, ADelayForDeclaredWaitsSuspendsTheGate) {
  census.threads = census.active = 4;
  goal_after(2ms);
  goal_after(498ms);
  census.declared_blocked = 50;
  EXPECT_EQ(goal_after(490ms), 4);
  EXPECT_EQ(goal_after(10ms), 4) << "the gate's check falls within the delay of 25 ms";
  EXPECT_EQ(goal_after(15ms), 5);
  EXPECT_EQ(decision.reason, Reason::cooperative_blocking);
}

TEST_F(DotnetRules, AnEndedWaitTakesBackOnlyWhatWaitsAdded) {
  census.declared_blocked = 1;
  EXPECT_EQ(goal_after(2ms), 3);
  census.threads = census.active = 3;
  goal_after(500ms);
  EXPECT_EQ(goal_after(500ms), 4);
  EXPECT_EQ(goal_after(2ms), 4) << "the gate's thread stays while the wait lasts";
  census.declared_blocked = 0;
  EXPECT_EQ(goal_after(2ms), 3);
  EXPECT_EQ(decision.reason, Reason::cooperative_blocking);
}

TEST_F(DotnetRules, AnIdleExitSparesTheGoalThatCoversDeclaredWaits) {
  census.declared_blocked = 2;
  census.threads = 4;
  EXPECT_EQ(goal_after(2ms), 4);
  census.threads = 2;
  census.work_waiting = false;
  EXPECT_EQ(goal_after(2ms), 4);
}

TEST_F(DotnetRules, NewLimitsMoveTheGoalAtOnceButALowerMinimumDoesNot) {
  census.min_threads = 50;
  EXPECT_EQ(goal_after(0ms), 50);
  EXPECT_EQ(decision.reason, Reason::limits_changed);
  census.min_threads = 1;
  EXPECT_EQ(goal_after(0ms), 50);
  census.max_threads = 10;
  EXPECT_EQ(goal_after(0ms), 10);
}

TEST_F(DotnetRules, ASecondChangeWaitsForTheNextSample) {
  census.min_threads = 4;
  census.declared_blocked = 2;
  EXPECT_EQ(goal_after(0ms), 4);
  EXPECT_EQ(goal_after(0ms), 6);
  EXPECT_EQ(decision.reason, Reason::cooperative_blocking);
}

TEST_F(DotnetRules, HillClimbingRunsOnlyWhenAnItemCompletes) {
  census.work_waiting = false;
  census.completed += 100;
  EXPECT_EQ(goal_after(1ms), 3) << "the first sample was taken at the start, so this one raises the wave";
  census.completed += 100;
  EXPECT_EQ(goal_after(1s), 3);
  census.completed += 100;
  EXPECT_EQ(goal_after(1ms), 3) << "the interval has not passed";
  EXPECT_EQ(goal_after(1s), 3) << "nothing has completed since";
  census.completed += 1;
  EXPECT_EQ(goal_after(1ms), 2);
  EXPECT_EQ(decision.reason, Reason::warmup);
}

TEST_F(DotnetRules, HillClimbingWaitsForSurplusWorkersToPark) {
  census.active = 3;
  for (int round = 0; round < 4; ++round) {
    census.completed += 100;
    EXPECT_EQ(goal_after(1s), 2);
  }
}

}  // namespace
}  // namespace dotnet_rules
