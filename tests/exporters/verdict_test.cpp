#include <gmock/gmock.h>

#include <random>

#include "exporters/scene.hpp"

namespace poolwatch::exporters {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using enum Verdict;

TEST(Verdict, AQueueThatMovesIsHealthy) {
  Scene scene;
  scene.report().running = 2;
  scene.run(5s, [&](int) {
    scene.report().queued = 5000;
    scene.report().oldest_queued_age = -10ms;
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
  EXPECT_FALSE(scene.diagnosis().culprit);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("not the pool"));
}

TEST(Verdict, StarvationBlamesTheLaneThatHoldsTheWorkersNotTheOneThatQueues) {
  Scene scene;
  scene.report().blocked = 17;
  scene.ping().blocked = 1;
  Scene::enqueue(scene.ping(), 900);
  scene.run(41s, [&](int) {
    scene.ping().oldest_queued_age = std::min<Duration>(scene.now - Scene::start, 6100ms);
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
  EXPECT_EQ(scene.diagnosis().summary,
            "Starved for 41 s: 18 of 18 workers are blocked, 17 in GET /report (report.cpp:88), waiting in "
            "hrtimer_nanosleep. Oldest queued item 6.2 s. CPU 4%.");
  EXPECT_EQ(scene.diagnosis().since, Scene::start);
}

TEST(Verdict, ComesAndGoesWithinTwoSecondsWithOneLogLineEach) {
  Scene scene;
  scene.stall();
  scene.run(2s);
  EXPECT_EQ(scene.verdict(), starved);
  scene.release();
  scene.run(2s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved, healthy));
  ASSERT_EQ(scene.notices.size(), 2);
  EXPECT_TRUE(scene.notices[0].is_warning);
  EXPECT_THAT(scene.notices[0].message, HasSubstr("GET /report"));
  EXPECT_FALSE(scene.notices[1].is_warning);
}

TEST(Verdict, TheWaitThresholdCanBeRaised) {
  Scene scene(Policy::dotnet, 5s);
  scene.stall();
  scene.run(5s);
  EXPECT_EQ(scene.verdict(), healthy);
  scene.run(2s);
  EXPECT_EQ(scene.verdict(), starved);
}

TEST(Verdict, AdviceFollowsLittlesLawWhileCompletionsTrickle) {
  Scene scene;
  scene.stall(3);
  scene.run(3s, [&](int) {  // 100 arrive a second, and three workers take 100 ms for each.
    scene.report().submitted += 10;
    scene.report().started += 3;
  });
  EXPECT_EQ(scene.verdict(), starved);
  EXPECT_EQ(scene.diagnosis().threads_needed, 10);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("100 items a second each hold one for 100 ms"));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("only hides the blocking"));
}

TEST(Verdict, ClientsThatWaitForEachAnswerNeedAThreadEach) {
  Scene scene;
  scene.stall(3);
  scene.run(3s, [&](int) { scene.report().submitted = scene.report().started += 3; });
  EXPECT_EQ(scene.diagnosis().threads_needed, 43);
}

TEST(Verdict, AShrinkingBacklogNeedsOnlyWhatArrives) {
  Scene scene;
  scene.stall(8);
  scene.run(3s, [&](int) {
    scene.report().submitted += 5;
    scene.report().started += 8;
  });
  EXPECT_EQ(scene.diagnosis().threads_needed, 5);
}

TEST(Verdict, WakingSleepersAreNotCpuSaturation) {
  Scene scene;
  scene.stall(30);
  scene.report().running = 3;
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
}

TEST(Verdict, RunnableWorkersAreCpuSaturationEvenAtTheMaximum) {
  Scene scene;
  scene.pool.max_threads = scene.report().running = 5;
  scene.busy_processors = 2;
  Scene::enqueue(scene.ping(), 500);
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, cpu_saturated));
  EXPECT_EQ(scene.culprit(), "GET /report");
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("More threads will not help: the processors are full"));
  EXPECT_FALSE(scene.diagnosis().threads_needed);

  scene.busy_processors = 0.3;
  scene.run(2s);
  EXPECT_EQ(scene.verdict(), cpu_saturated);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("throttles"));
}

TEST(Verdict, CompensatedSleepersAreNotBlamedForAnotherLanesComputing) {
  Scene scene(Policy::adaptive);
  scene.report().blocked = 20;
  scene.ping().running = 2;
  Scene::enqueue(scene.ping(), 50);
  scene.run(3s);
  EXPECT_EQ(scene.verdict(), cpu_saturated);
  EXPECT_EQ(scene.culprit(), "GET /ping");
}

TEST(Verdict, ANamedLaneIsAtTheMaximumWhenOnlyTheReserveIsLeft) {
  Scene scene(Policy::adaptive);
  scene.pool.max_threads = 16;
  scene.pool.reserved = 2;
  scene.stall(14);
  scene.run(2s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, at_max_threads));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("maximum of 16 (2 kept in reserve)"));
  EXPECT_EQ(scene.diagnosis().threads_needed, 54);
}

TEST(Verdict, ALaneStaysLimitedWhileItsLimitIsProbed) {
  Scene scene(Policy::adaptive);
  scene.stall(8);
  scene.ping().blocked = 30;
  scene.run(20s, [&](int i) {
    scene.report().limit = i % 20 < 12 ? 16 : 8;
    scene.report().held_by_limit = i % 20 >= 12;
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, lane_limited));
  EXPECT_EQ(scene.culprit(), "GET /report");
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("discovered limit of 8"));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("More threads will not help"));
}

TEST(Verdict, ASetLimitOnAsynchronousWorkIsNotCpuSaturation) {
  Scene scene;
  scene.report().limit = scene.report().max_concurrency = 4;
  scene.report().held_by_limit = true;
  Scene::enqueue(scene.report(), 10);
  scene.run(3s, [&](int i) { scene.report().running = i % 2; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, lane_limited));
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("set limit of 4"));
}

TEST(Verdict, ALimitThatTheWorkersNeverReachDoesNotHideStarvation) {
  Scene scene;
  scene.stall(2);
  scene.report().limit = scene.report().max_concurrency = 32;
  scene.report().held_by_limit = true;
  scene.run(3s);
  EXPECT_EQ(scene.verdict(), starved);
}

TEST(Verdict, SteadyBlockingOnExtraThreadsIsCompensating) {
  Scene scene(Policy::adaptive);
  scene.report().blocked = 20;
  scene.run(3s, [&](int) { scene.report().submitted = scene.report().started += 20; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, compensating));
  EXPECT_EQ(scene.culprit(), "GET /report");
  EXPECT_EQ(scene.diagnosis().threads_needed, 20);
  EXPECT_THAT(scene.episodes(), ::testing::IsEmpty());
}

TEST(Verdict, AStrayBlockedWorkerIsNotCompensating) {
  Scene scene(Policy::adaptive);
  scene.pool.idle = 10;
  scene.run(20s, [&](int i) { scene.report().blocked = i % 3 == 0 ? 1 : 0; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
}

TEST(Verdict, NoiseMovesNeitherTheVerdictNorTheBlame) {
  Scene scene;
  std::mt19937 random(7);
  scene.stall(9);
  scene.run(2s);
  scene.run(300s, [&](int) {
    const auto dice = random() % 10;  // One sample in ten looks healthy, and one CPU-bound.
    scene.report().oldest_queued_age = dice == 0 ? -50ms : 1s;
    scene.report().running = dice == 1 ? 9 : 0;
    scene.report().blocked = dice == 1 ? 0 : 8 + static_cast<int>(random() % 3);
    scene.ping().blocked = dice == 1 ? 0 : 8 + static_cast<int>(random() % 3);
    ASSERT_EQ(scene.culprit(), "GET /report");
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
}

TEST(Verdict, AStoppedProcessIsCountedAndNotBlamedOnThePool) {
  Scene scene;
  scene.run(1s);
  scene.report().running = 2;
  Scene::enqueue(scene.report(), 3);
  scene.step(10s);
  scene.step();
  scene.release();
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
  EXPECT_THAT(scene.episodes(), ::testing::IsEmpty());
  EXPECT_EQ(scene.tracker.findings().pauses, 1);
  ASSERT_EQ(scene.notices.size(), 1);
  EXPECT_THAT(scene.notices[0].message, HasSubstr("stood still for 10 s"));
}

TEST(Verdict, WithoutThreadStatesIdleProcessorsRevealTheBlocking) {
  Scene scene;
  scene.pool.thread_state_failures = 1;
  scene.report().running = 4;
  Scene::enqueue(scene.report(), 40);
  scene.run(3s);
  EXPECT_EQ(scene.verdict(), starved);
  scene.busy_processors = 2;
  scene.run(3s);
  EXPECT_EQ(scene.verdict(), cpu_saturated);
}

TEST(Verdict, RefusedThreadsAreNamedInsteadOfAHigherMinimum) {
  Scene scene;
  scene.pool.thread_start_failures = 3;
  scene.stall(8);
  scene.run(2s);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("refused to start threads"));
  EXPECT_THAT(scene.diagnosis().advice, Not(HasSubstr("higher minimum")));
}

TEST(Verdict, ALaneMadeJustNowCanBeBlamedAndItsNameStaysOnOneLine) {
  Scene scene;
  scene.stall(1);
  scene.run(2s);
  scene.pool.lanes.push_back({.name = "a\nb\x1b[2J", .blocked = 500});
  scene.step();
  EXPECT_EQ(scene.culprit(), "a\nb\x1b[2J");
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr(R"(500 in a\nb\u001b[2J.)"));
}

}  // namespace
}  // namespace poolwatch::exporters
