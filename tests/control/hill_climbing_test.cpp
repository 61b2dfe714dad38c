// The controller's arithmetic, against throughput that is an exact function of the goal.
#include "control/hill_climbing.hpp"

#include <gmock/gmock.h>

#include <functional>

namespace hill_climbing_arithmetic {
namespace {

using namespace std::chrono_literals;
using poolwatch::Reason;
using poolwatch::control::HillClimbing;
using testing::ElementsAre;

using Throughput = std::function<int(int goal)>;

int flat(int /*goal*/) { return 100'000; }
int proportional(int goal) { return 1000 * goal; }
int contended(int goal) { return 100'000 / goal; }

class HillClimbingTest : public testing::Test {
 protected:
  /// The goals after each of `count` samples.
  std::vector<int> run(int count, const Throughput& throughput) {
    std::vector<int> goals;
    for (int index = 0; index < count; ++index) {
      measurement.completions = throughput(measurement.goal);
      const auto decision = climber.update(measurement);
      reason = decision.reason;
      goals.push_back(measurement.goal = decision.goal);
    }
    return goals;
  }

  /// The goal in the trough of the wave, after `count` more samples.
  int level_after(int count, const Throughput& throughput) {
    const std::vector<int> goals = run(count, throughput);
    return *std::min_element(goals.end() - 4, goals.end());
  }

  HillClimbing climber{1};
  HillClimbing::Measurement measurement{.goal = 2, .elapsed = 100ms, .floor = 2, .ceiling = 1000};
  Reason reason{};
};

TEST_F(HillClimbingTest, WarmsUpForEightSamplesWithAWaveOfTwoLowAndTwoHigh) {
  EXPECT_THAT(run(8, proportional), ElementsAre(2, 3, 3, 2, 2, 3, 3, 2));
  EXPECT_EQ(reason, Reason::warmup);
  run(1, proportional);
  EXPECT_EQ(reason, Reason::climbing_move);
}

TEST_F(HillClimbingTest, RisesAtMostThreeThreadsASecondWhenEveryThreadPaysInFull) {
  // 0.85 squared times 4 is 2.89. The rise is itself noise to the controller, which holds it below that.
  EXPECT_THAT(level_after(8 + 200, proportional), testing::AllOf(testing::Gt(22), testing::Le(2 + 58)));
}

TEST_F(HillClimbingTest, SinksNineThreadsInAHundredSecondsWhenThroughputIsFlat) {
  measurement.goal = 50;
  EXPECT_NEAR(level_after(8 + 1000, flat), 41, 1);
}

TEST_F(HillClimbingTest, FallsFastWhenThreadsHurt) {
  measurement.goal = 20;
  EXPECT_EQ(level_after(300, contended), 2);
}

TEST_F(HillClimbingTest, ASaturatedCpuStopsTheRiseButNotTheWave) {
  measurement.cpu_percent = 96;
  run(100, proportional);
  EXPECT_THAT(run(4, proportional), ElementsAre(2, 3, 3, 2));
  measurement.cpu_percent = 95;
  EXPECT_GT(level_after(40, proportional), 2);
}

TEST_F(HillClimbingTest, OneSampleAddsAtMostTwentyThreads) {
  measurement.elapsed = 1h;
  run(8, proportional);
  EXPECT_THAT(run(1, proportional), ElementsAre(22));
}

TEST_F(HillClimbingTest, CollectsCompletionsUntilTheyOutnumberTheWorkersEnough) {
  measurement.goal = 16;
  run(1, flat);
  // The 15 other workers must be less than 15% of the count, which takes 101.
  EXPECT_THAT(run(4, [](int) { return 25; }), ElementsAre(16, 16, 16, 16));
  EXPECT_EQ(climber.interval(), 10ms);
  EXPECT_THAT(run(1, [](int) { return 1; }), ElementsAre(17));
}

TEST_F(HillClimbingTest, NoiseMakesTheWaveHigherUpToTwenty) {
  measurement.goal = measurement.floor = 100;
  measurement.cpu_percent = 100;
  std::mt19937 random(1);
  const auto noisy = [&](int) { return std::uniform_int_distribution(1000, 100'000)(random); };
  run(40, noisy);
  EXPECT_THAT(run(4, noisy), ElementsAre(100, 120, 120, 100));
}

TEST_F(HillClimbingTest, MovesItsLevelWithAGoalThatAnotherRuleSet) {
  run(4, flat);
  measurement.goal = 10;
  climber.follow({10, Reason::starvation});
  EXPECT_THAT(run(4, flat), ElementsAre(10, 11, 11, 10));
}

TEST_F(HillClimbingTest, KeepsTheWaveUnderTheCeiling) {
  measurement.ceiling = 5;
  run(200, proportional);
  EXPECT_THAT(run(4, proportional), ElementsAre(4, 5, 5, 4));
}

TEST_F(HillClimbingTest, StaysLongerAtTheFloorWhenThreadsHurt) {
  run(40, contended);
  std::chrono::nanoseconds longest{};
  for (int index = 0; index < 40; ++index) {
    if (run(1, contended).front() > measurement.floor) {
      EXPECT_THAT(climber.interval(), testing::AllOf(testing::Ge(10ms), testing::Le(200ms)));
    }
    longest = std::max(longest, climber.interval());
  }
  EXPECT_THAT(longest, testing::AllOf(testing::Gt(200ms), testing::Le(2s)));
}

}  // namespace
}  // namespace hill_climbing_arithmetic
