#include <gmock/gmock.h>

#include "exporters/scene.hpp"

/// Sources that know little: no queue age, worker states, lanes or limits, and one sample a second.
namespace poolwatch::diagnosis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum Verdict;

void run_with_queue(Scene& scene, Duration time, std::int64_t queued, std::uint64_t per_second) {
  scene.pool.queued = queued;
  scene.run(time, [&](int) { *scene.pool.completed += per_second; });
}

TEST(SparseSource, AQueueThatStandsWhileTheCpuIdlesIsStarvation) {
  Scene scene = Scene::of_counters();
  run_with_queue(scene, 3s, 40, 20);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, starved));
  EXPECT_THAT(scene.diagnosis().summary,
              HasSubstr("while the processors are idle. 40 items queued. CPU 4%."));
  EXPECT_FALSE(scene.diagnosis().culprit);
  EXPECT_FALSE(scene.diagnosis().threads_needed) << "most of a backlog is not in the queue";

  scene.pool.client_connections = 40;
  run_with_queue(scene, 1s, 40, 20);
  EXPECT_EQ(scene.diagnosis().threads_needed, 70);
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("DOTNET_ThreadPool_ForceMinWorkerThreads=0x46"));
  EXPECT_EQ(scene.episodes().at(0).peaks.oldest_queued_age, std::nullopt);
}

TEST(SparseSource, AQueueThatMovesOrIsSeenOnceIsHealthy) {
  Scene scene = Scene::of_counters();
  run_with_queue(scene, 10s, 40, 50'000);
  run_with_queue(scene, 2s, 0, 1);
  run_with_queue(scene, 1s, 900, 1);
  run_with_queue(scene, 5s, 0, 1);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
  EXPECT_THAT(scene.episodes(), ::testing::IsEmpty());
}

TEST(SparseSource, TheCpuDecidesOnlyWhereItIsClear) {
  Scene scene = Scene::of_counters();
  scene.busy_processors = 1;  // As under a quota of half the processors.
  run_with_queue(scene, 5s, 40, 20);
  EXPECT_EQ(scene.verdict(), unknown);
  scene.busy_processors = 1.9;
  run_with_queue(scene, 5s, 40, 20);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, unknown, cpu_saturated));
}

TEST(SparseSource, StacksGiveTheWorkersAndTheLineAndAdviceInCSharp) {
  Scene scene = Scene::of_counters();
  scene.pool.threads = 18;
  scene.stacks = {.groups = {{.count = 17,
                              .site = Site{"OrdersController.Get", "OrdersController.cs", 88},
                              .waits_for = WaitsFor{WaitKind::task}},
                             {.count = 1, .lane = "/health", .waits_for = WaitsFor{WaitKind::sleep}}}};
  run_with_queue(scene, 42s, 40, 20);
  EXPECT_EQ(
      scene.diagnosis().summary,
      "Starved for 41 s: 18 of 18 workers are blocked, 17 in OrdersController.Get (OrdersController.cs:88), "
      "waiting for a task. 40 items queued. CPU 4%.");
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("Await the task in place of .Result"));
}

TEST(SparseSource, RunnableStacksAreCpuSaturationUnderAnyQuota) {
  Scene scene = Scene::of_counters();
  scene.busy_processors = 0.5;
  scene.stacks = {.groups = {{.count = 2, .site = Site{"Report.Render"}}}};
  run_with_queue(scene, 6s, 40, 20);
  EXPECT_EQ(scene.verdict(), cpu_saturated);
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("2 in Report.Render"));
}

TEST(SparseSource, OneWhoArrivesInMidIncidentNeverSaysHealthy) {
  Scene scene = Scene::of_counters(40);
  run_with_queue(scene, 3s, 40, 20);
  EXPECT_THAT(scene.verdicts, ElementsAre(unknown, starved));
}

TEST(SparseSource, ARestartIsNoNegativeRateAndEndsTheEpisode) {
  Scene scene = Scene::of_counters();
  run_with_queue(scene, 5s, 40, 20);
  scene.pool.completed = 0;
  run_with_queue(scene, 1s, 0, 3);
  EXPECT_EQ(scene.tracker.findings().completed_per_second, std::nullopt);
  EXPECT_FALSE(scene.episodes().at(0).ongoing);
  run_with_queue(scene, 1s, 0, 3);
  EXPECT_EQ(scene.tracker.findings().completed_per_second, 3);
  EXPECT_EQ(scene.verdict(), healthy);
}

TEST(SparseSource, RatesGoByWhenTheSourceReadItsTotals) {
  Scene scene = Scene::of_counters();
  for (const int second : {1, 2, 2, 4}) {
    scene.pool.read_at = std::chrono::seconds(second);
    scene.pool.completed = 100UL * second;
    scene.step();
    EXPECT_EQ(scene.tracker.findings().completed_per_second, 100) << second;
  }
}

}  // namespace
}  // namespace poolwatch::diagnosis
