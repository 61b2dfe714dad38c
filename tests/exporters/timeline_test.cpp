#include <gmock/gmock.h>

#include "exporters/scene.hpp"

namespace poolwatch::diagnosis {
namespace {

void stall_then_recover(Scene& scene, Duration stall, Duration calm) {
  scene.stall();
  scene.run(stall);
  scene.release();
  scene.run(calm);
}

TEST(Episodes, AShortStallKeepsItsTrueTimesThoughTheVerdictNeverChanged) {
  Scene scene;
  scene.run(5s);
  stall_then_recover(scene, 500ms, 3s);
  EXPECT_EQ(scene.verdicts.size(), 1);
  ASSERT_EQ(scene.episodes().size(), 1);

  const Episode episode = scene.episodes()[0];
  EXPECT_EQ(episode.start, Scene::start + 5s);
  EXPECT_EQ(episode.end, Scene::start + 5500ms);
  EXPECT_FALSE(episode.ongoing);
  EXPECT_EQ(episode.diagnosis.verdict, Verdict::starved);
  EXPECT_EQ(episode.diagnosis.culprit->lane, "GET /report");
  EXPECT_EQ(episode.peaks.queued, 40);
  EXPECT_EQ(episode.peaks.blocked, 2);
  EXPECT_EQ(episode.peaks.oldest_queued_age, 500ms);
  EXPECT_LT(episode.points.front().time, episode.start - 1s);
  EXPECT_EQ(episode.points.back().time, episode.end + 1s);
  EXPECT_EQ(scene.tracker.findings().episodes.count[Verdict::starved], 1);
  EXPECT_EQ(scene.tracker.findings().episodes.time[Verdict::starved], 500ms);
}

TEST(Episodes, OnlyASecondOfCalmPartsTwo) {
  Scene scene;
  stall_then_recover(scene, 1s, 500ms);
  stall_then_recover(scene, 1s, 1500ms);
  stall_then_recover(scene, 1s, 0s);
  ASSERT_EQ(scene.episodes().size(), 2);
  EXPECT_EQ(scene.episodes()[0].end - scene.episodes()[0].start, 2500ms);
  EXPECT_TRUE(scene.episodes()[1].ongoing);
}

TEST(History, HasThePeakOfThreadsThatItsEpisodeHas) {
  Scene scene;
  scene.stall();
  scene.run(2900ms);
  scene.idle = 1;
  scene.step();
  EXPECT_EQ(scene.episodes().at(0).peaks.threads, 3);
  EXPECT_EQ(scene.tracker.timeline().history.back().threads, 3);
}

TEST(Episodes, NoneEndsWhileTheVerdictStaysUnhealthy) {
  Scene scene;
  stall_then_recover(scene, 10s, 0s);
  scene.idle = 9;
  scene.run(1s);
  scene.idle = 0;
  scene.stall();
  scene.run(5s);
  scene.step(1200ms);  // A late sample is not yet a pause.
  ASSERT_THAT(scene.verdicts, ::testing::ElementsAre(Verdict::healthy, Verdict::starved));
  ASSERT_EQ(scene.episodes().size(), 1);
  EXPECT_EQ(scene.episodes()[0].peaks.threads, 9);

  const Time end = scene.now;
  scene.release();
  scene.idle = 30;
  scene.run(5s);
  EXPECT_FALSE(scene.episodes()[0].ongoing);
  EXPECT_EQ(scene.episodes()[0].end, end);
  EXPECT_EQ(scene.episodes()[0].peaks.threads, 9);
}

TEST(Episodes, OneIsCountedOnceUnderItsCommonestSymptom) {
  Scene scene;
  scene.report().workers.running = 2;
  Scene::enqueue(scene.report(), 1);
  scene.run(300ms);
  scene.report().workers.running = 0;
  stall_then_recover(scene, 3s, 2s);
  EXPECT_EQ(scene.episodes().at(0).diagnosis.verdict, Verdict::starved);
  EXPECT_THAT(scene.tracker.findings().episodes.count.values,
              ::testing::ElementsAre(0, 0, 1, 0, 0, 0, 0, 0, 0));
}

TEST(Episodes, ALongOneIsThinnedEvenly) {
  Scene scene;
  stall_then_recover(scene, 100s, 2s);
  const std::vector<Point> points = scene.episodes().at(0).points;
  EXPECT_LE(points.size(), 70);
  for (std::size_t i = 1; i < points.size(); ++i) {
    EXPECT_GT(points[i].time, points[i - 1].time);
    EXPECT_LE(points[i].time - points[i - 1].time, 5s);
  }
}

TEST(Episodes, TheOldestGoesButStaysCounted) {
  Scene scene;
  for (int i = 0; i < 105; ++i) stall_then_recover(scene, 200ms, 1200ms);
  EXPECT_EQ(scene.episodes().size(), 100);
  EXPECT_EQ(scene.episodes().front().id, 6);
  EXPECT_EQ(scene.tracker.findings().episodes.count[Verdict::starved], 105);
}

TEST(Episodes, TimeThatTheProcessWasStoppedIsInNone) {
  Scene scene;
  scene.stall();
  scene.run(2s);
  scene.step(10s);
  scene.run(2s);
  EXPECT_EQ(scene.tracker.findings().episodes.time[Verdict::starved], 4s);
  EXPECT_THAT(scene.verdicts, ::testing::ElementsAre(Verdict::healthy, Verdict::starved));
}

TEST(Episodes, TheSummaryGivesItsWholeLengthAndKeepsTheStacks) {
  Scene scene;
  scene.stacks = {.groups = {{.count = 2, .lane = "GET /report", .waits_for = WaitsFor{WaitKind::sleep}}}};
  scene.stall();
  scene.run(15s, [&](int i) { scene.report().oldest_queued_age = i == 39 ? 3s : 1s; });
  const Episode episode = scene.episodes().at(0);
  EXPECT_THAT(episode.diagnosis.summary,
              ::testing::MatchesRegex("Starved for 16 s. At its worst: .* item 3.1 s.*"));
  ASSERT_TRUE(episode.stacks);
  EXPECT_EQ(episode.stacks->groups.size(), 1);
}

TEST(Episodes, AStepOfTheClockMovesTheirTimesAndNotTheirLength) {
  for (const std::chrono::seconds step : {-3600s, 3600s}) {
    Scene scene;
    scene.stall();
    scene.run(3s);
    scene.tracker.shift(step);
    scene.now += step;
    scene.run(2s);
    ASSERT_EQ(scene.episodes().size(), 1);
    EXPECT_EQ(scene.episodes()[0].start, Scene::start + step);
    EXPECT_EQ(scene.episodes()[0].end, scene.now);
    EXPECT_THAT(scene.diagnosis().summary, ::testing::StartsWith("Starved for 5.0 s"));
    EXPECT_EQ(scene.tracker.findings().pauses, 0);
    const std::deque<Point> history = scene.tracker.timeline().history;
    ASSERT_EQ(history.size(), 5);
    EXPECT_EQ(history.back().time - history.front().time, 4s);
  }
}

TEST(Episodes, TheLogHearsOfALongOneNowAndThenAndOfItsEnd) {
  Scene scene;
  scene.stall();
  scene.run(150s);
  scene.release();
  scene.run(3s);
  std::vector<std::string> lines;
  for (const Notice& notice : scene.notices) {
    if (notice.message.starts_with("episode"))
      lines.push_back(notice.message.substr(0, notice.message.find(". At")));
  }
  EXPECT_THAT(lines, ::testing::ElementsAre(
                         "episode 1 goes on. Starved for 10 s", "episode 1 goes on. Starved for 20 s",
                         "episode 1 goes on. Starved for 40 s", "episode 1 goes on. Starved for 80 s",
                         "episode 1 goes on. Starved for 2 min", "episode 1 ended. Starved for 2 min"));
}

TEST(History, KeepsOnePointASecondForFifteenMinutes) {
  Scene scene;
  for (int i = 0; i < 2000; ++i) scene.step(500ms);
  const std::deque<Point> history = scene.tracker.timeline().history;
  EXPECT_EQ(history.size(), 900);
  EXPECT_EQ(history.back().time, scene.now);
}

TEST(History, ASecondShowsItsBusiestMomentAndItsRates) {
  Scene scene;
  scene.busy_processors = 0.5;
  scene.run(3s, [&](int i) {
    *scene.pool.completed += 7;
    i == 14 ? scene.stall(9) : scene.release();
  });
  const std::deque<Point> history = scene.tracker.timeline().history;
  ASSERT_EQ(history.size(), 3);
  EXPECT_EQ(history[1].workers.value_or(WorkerStates()).blocked, 9);
  EXPECT_EQ(history[1].queued, 40);
  EXPECT_EQ(history[2].workers.value_or(WorkerStates{1, 1}).blocked, 0);
  EXPECT_FLOAT_EQ(history[2].completed_per_second.value_or(0), 70);
  EXPECT_FLOAT_EQ(history[2].cpu_percent.value_or(0), 25);
}

TEST(History, LatencyIsOfThatSecondsRequestsAlone) {
  Scene scene;
  for (int i = 0; i < 1000; ++i) scene.latencies.add(500us);
  scene.run(1s);
  for (int i = 0; i < 100; ++i) scene.latencies.add(i < 90 ? 131ms : 140ms);
  scene.run(2s);
  const std::deque<Point> history = scene.tracker.timeline().history;
  EXPECT_NEAR(history[0].latency_p50.value_or(0), 0.0005, 0.00001);
  EXPECT_NEAR(history[1].latency_p50.value_or(0), 0.131, 0.003);
  EXPECT_NEAR(history[1].latency_p99.value_or(0), 0.140, 0.003);
  EXPECT_FALSE(history[2].latency_p50);
}

TEST(Adjustments, WaitForTheirReason) {
  Scene scene;
  scene.pool.goal = 5;
  ++scene.pool.adjustments["workers_resumed"];
  scene.step();
  EXPECT_THAT(scene.tracker.findings().adjustments, ::testing::IsEmpty());
  ++scene.pool.adjustments["workers_blocked"];
  scene.step();
  EXPECT_THAT(scene.tracker.findings().adjustments,
              ::testing::ElementsAre(::testing::FieldsAre(scene.now, std::nullopt, 2, 5, "workers_blocked")));
}

TEST(Adjustments, JoinWithinASecondAndGiveAReasonThatFitsTheDirection) {
  Scene scene;
  scene.run(1500ms, [&](int) {
    scene.pool.goal = scene.pool.goal.value_or(0) + 1;
    scene.pool.adjustments["workers_blocked"] += 1;
    scene.pool.adjustments["workers_resumed"] += 2;
  });
  scene.report().limit = 8;
  scene.step();
  scene.report().limit = scene.report().max_concurrency = 4;
  scene.step();

  const auto is = [](const std::optional<std::string>& lane, int from, int to, std::string_view reason) {
    return ::testing::FieldsAre(::testing::_, lane, from, to, reason);
  };
  EXPECT_THAT(scene.tracker.findings().adjustments,
              ::testing::ElementsAre(is({}, 2, 12, "workers_blocked"), is({}, 12, 17, "workers_blocked"),
                                     is("GET /report", 0, 8, "limit_discovered"),
                                     is("GET /report", 8, 4, "limit_set")));

  scene.run(10s, [&](int i) { scene.report().limit = 2 + i % 2; });
  EXPECT_EQ(scene.tracker.findings().adjustments.size(), 50);
}

TEST(Changes, ARestartIsOneButASilenceIsNot) {
  Scene scene;
  scene.tracker.fail(scene.now, "no answer");
  scene.run(1s);
  scene.report().max_concurrency = 8;
  scene.run(1s);
  ++scene.pool.incarnation;
  scene.run(1s);
  scene.tracker.stop(scene.now);
  std::vector<std::string> texts;
  for (const Change& change : scene.tracker.timeline().changes) texts.push_back(change.text);
  EXPECT_THAT(texts, ::testing::ElementsAre("Watching began: process 0",
                                            "Changed the limit of GET /report from none to 8",
                                            "Restarted: process 0", "Watching ended"));
}

}  // namespace
}  // namespace poolwatch::diagnosis
