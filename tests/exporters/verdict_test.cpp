#include <gmock/gmock.h>

#include <random>

#include "exporters/scene.hpp"

namespace poolwatch::diagnosis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using enum Verdict;

TEST(Verdict, AQueueThatMovesIsHealthy) {
  Scene scene;
  scene.report().workers.running = 2;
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
  scene.report().workers.blocked = 17;
  scene.ping().workers.blocked = 1;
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
  std::erase_if(scene.notices, [](const Notice& notice) { return notice.message.starts_with("episode"); });
  ASSERT_EQ(scene.notices.size(), 2);
  EXPECT_TRUE(scene.notices[0].is_warning);
  EXPECT_THAT(scene.notices[0].message, HasSubstr("GET /report"));
  EXPECT_FALSE(scene.notices[1].is_warning);
}

TEST(Verdict, TheWaitThresholdCanBeRaised) {
  Scene scene(Growth::slowly, 5s);
  scene.stall();
  scene.run(5s);
  EXPECT_EQ(scene.verdict(), healthy);
  scene.run(2s);
  EXPECT_EQ(scene.verdict(), starved);
}

TEST(Verdict, WakingSleepersAreNotCpuSaturation) {
  Scene scene;
  scene.stall(30);
  scene.report().workers.running = 3;
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
}

TEST(Verdict, RunnableWorkersAreCpuSaturationEvenAtTheMaximum) {
  Scene scene;
  scene.pool.max_threads = scene.report().workers.running = 5;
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
  Scene scene(Growth::at_once);
  scene.report().workers.blocked = 20;
  scene.ping().workers.running = 2;
  Scene::enqueue(scene.ping(), 50);
  scene.run(3s);
  EXPECT_EQ(scene.verdict(), cpu_saturated);
  EXPECT_EQ(scene.culprit(), "GET /ping");
}

TEST(Verdict, ANamedLaneIsAtTheMaximumWhenOnlyTheReserveIsLeft) {
  Scene scene(Growth::at_once);
  scene.pool.max_threads = 16;
  scene.pool.reserved = 2;
  scene.stall(14);
  scene.run(2s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, at_max_threads));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("Raise the maximum to 56 threads"));
  EXPECT_EQ(scene.diagnosis().threads_needed, 56);
}

TEST(Verdict, ALaneStaysLimitedWhileItsLimitIsProbed) {
  Scene scene(Growth::at_once);
  scene.stall(8);
  scene.ping().workers.blocked = 30;
  scene.run(20s, [&](int i) {
    scene.report().limit = i % 20 < 12 ? 16 : 8;
    scene.report().held_by_limit = i % 20 >= 12;
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, lane_limited));
  EXPECT_EQ(scene.culprit(), "GET /report");
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("discovered limit of 8"));
  EXPECT_THAT(scene.diagnosis().advice, Not(HasSubstr("will not help"))) << "nothing shows a lock";
}

TEST(Verdict, ALaneWhoseLimitIsLiftedIsBlamedNoLonger) {
  Scene scene(Growth::at_once);
  for (LaneObservation* lane : {&scene.report(), &scene.ping()}) {
    lane->limit = lane->max_concurrency = lane->workers.blocked = 4;
    lane->held_by_limit = true;
  }
  Scene::enqueue(scene.report(), 500);
  Scene::enqueue(scene.ping(), 5);
  scene.run(4s);
  ASSERT_EQ(scene.culprit(), "GET /report");

  scene.report() = {.name = "GET /report", .workers = {.blocked = 500}};
  const Diagnosis between_samples =
      scene.tracker.findings({.time = scene.now + 50ms, .pool = scene.pool}).diagnosis;
  EXPECT_THAT(between_samples.summary, HasSubstr("set limit of 4"));
  scene.step();
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("GET /ping (ping.cpp:7) is held at its set limit of 4"));
}

/// In each sample ten requests come for the lane.
void receive(LaneObservation& lane, int refused) {
  const RouteRequests before = lane.requests.value_or(RouteRequests());
  lane.requests = {before.arrived + 10, before.refused + refused};
}

TEST(Verdict, ARouteThatRefusesIsNamedAtOnceWithItsShare) {
  Scene scene(Growth::at_once);
  scene.run(2s, [&](int) { receive(scene.ping(), 0); });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
  scene.run(100ms, [&](int) { receive(scene.ping(), 4); });
  EXPECT_EQ(scene.verdict(), lane_limited);
  scene.run(2900ms, [&](int) { receive(scene.ping(), 4); });
  EXPECT_THAT(scene.diagnosis().summary,
              ::testing::EndsWith(": GET /ping (ping.cpp:7) refuses 40% of its requests. CPU 4%."));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("more requests than it can answer in time"));
  scene.run(2500ms, [&](int) { receive(scene.ping(), 0); });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, lane_limited, healthy));
  EXPECT_EQ(scene.episodes().size(), 1);
}

TEST(Verdict, RefusalsAreToldUnderAnotherVerdictToo) {
  Scene scene(Growth::at_once);
  scene.report().workers.running = 2;
  scene.busy_processors = 2;
  Scene::enqueue(scene.report(), 50);
  scene.run(4s, [&](int) { receive(scene.report(), 3); });
  EXPECT_EQ(scene.verdict(), cpu_saturated);
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr(". GET /report refuses 30% of its requests."));
}

TEST(Verdict, ASetLimitOnAsynchronousWorkIsNotCpuSaturation) {
  Scene scene;
  scene.report().limit = scene.report().max_concurrency = 4;
  scene.report().held_by_limit = true;
  Scene::enqueue(scene.report(), 10);
  scene.run(3s, [&](int i) { scene.report().workers.running = i % 2; });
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
  Scene scene(Growth::at_once);
  scene.report().workers.blocked = 20;
  scene.run(3s, [&](int) { scene.report().submitted = scene.report().started += 20; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, compensating));
  EXPECT_EQ(scene.culprit(), "GET /report");
  EXPECT_EQ(scene.diagnosis().threads_needed, 20);
  EXPECT_THAT(scene.episodes(), ::testing::IsEmpty());
}

TEST(Verdict, AStrayBlockedWorkerIsNotCompensating) {
  Scene scene(Growth::at_once);
  scene.idle = 10;
  scene.run(20s, [&](int i) { scene.report().workers.blocked = i % 3 == 0 ? 1 : 0; });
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
    scene.report().workers.running = dice == 1 ? 9 : 0;
    scene.report().workers.blocked = dice == 1 ? 0 : 8 + static_cast<int>(random() % 3);
    scene.ping().workers.blocked = dice == 1 ? 0 : 8 + static_cast<int>(random() % 3);
    ASSERT_EQ(scene.culprit(), "GET /report");
  });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
}

TEST(Verdict, AStoppedProcessIsCountedAndNotBlamedOnThePool) {
  Scene scene;
  scene.run(1s);
  scene.report().workers.running = 2;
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
  const auto fail_to_read = [&](int) {
    scene.pool.thread_state_failures = scene.pool.thread_state_failures.value_or(0) + 1;
  };
  scene.report().workers.running = 4;
  Scene::enqueue(scene.report(), 40);
  scene.run(3s, fail_to_read);
  EXPECT_EQ(scene.verdict(), starved);
  scene.busy_processors = 2;
  scene.run(3s, fail_to_read);
  EXPECT_EQ(scene.verdict(), cpu_saturated);

  scene.busy_processors = 0.1;
  scene.run(10s);
  EXPECT_EQ(scene.verdict(), cpu_saturated) << "the states are read again, and are to be believed";
}

TEST(Verdict, RefusedThreadsAreNamedInsteadOfAHigherMinimum) {
  Scene scene;
  scene.pool.thread_start_failures = 3;
  scene.stall(8);
  scene.run(2s);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("refused to start threads"));
  EXPECT_THAT(scene.diagnosis().advice, Not(HasSubstr("minimum")));
  scene.run(10s);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("Set the minimum")) << "no thread has been refused since";
}

TEST(Verdict, ALimitIsNotBlamedWhileThreadsAreRefused) {
  Scene scene(Growth::at_once);
  scene.stall(8);
  scene.report().limit = 16;
  scene.run(5s, [&](int i) { scene.pool.thread_start_failures = 1 + i / 10; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
}

TEST(Verdict, AFixedPoolNeverCompensates) {
  Scene scene(Growth::never);
  scene.pool.min_threads = scene.pool.max_threads = 8;
  scene.report().workers.blocked = 6;
  scene.run(3s);
  scene.stall(8);
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, at_max_threads));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("Give the pool 48 threads"));
}

TEST(Verdict, AQueueThatNoWorkerIsSeenToHoldUpIsUnknown) {
  Scene scene(Growth::never);
  Scene::enqueue(scene.report(), 5);
  scene.run(3s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, unknown));
  EXPECT_FALSE(scene.diagnosis().culprit);
}

TEST(Verdict, TheSummaryOfAStatusHasThatStatussFigures) {
  Scene scene;
  scene.stall(6);
  scene.run(2s);
  Observation fresh = scene.pool;
  fresh.threads = 7;
  fresh.workers = fresh.lanes[1].workers = {.blocked = 7};
  fresh.oldest_queued_age = 2700ms;
  EXPECT_THAT(scene.tracker.findings({.time = scene.now + 50ms, .pool = fresh}).diagnosis.summary,
              ::testing::ContainsRegex("7 of 7 workers .* item 2.7 s"));
}

TEST(Verdict, ALaneMadeJustNowCanBeBlamedAndItsNameStaysOnOneLine) {
  Scene scene;
  scene.stall(1);
  scene.run(2s);
  scene.pool.lanes.push_back({.name = "a\nb\x1b[2J", .workers = {.blocked = 500}});
  scene.step();
  EXPECT_EQ(scene.culprit(), "a\nb\x1b[2J");
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr(R"(500 in a\nb\u001b[2J.)"));
}

}  // namespace
}  // namespace poolwatch::diagnosis
