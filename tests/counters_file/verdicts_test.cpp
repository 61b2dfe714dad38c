// From a file, through the diagnosis, to episodes.
#include <gmock/gmock.h>

#include "diagnosis/tracker.hpp"
#include "files.hpp"

namespace poolwatch::counters_file {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::deque<Episode> episodes_in(const std::string& text) {
  const ReadFile read = read_text(text);
  diagnosis::Tracker tracker({.source = {.kind = SourceKind::dotnet, .period = read.file.interval}},
                             read.file.start);
  for (std::size_t tick = 0; tick < read.ticks.size(); ++tick)
    tracker.add({read.times[tick], read.ticks[tick]});
  return tracker.timeline().episodes;
}

class EachForm : public ::testing::TestWithParam<std::string (*)(const Story&)> {
 protected:
  static void expect_one_episode(const Story& story, Verdict verdict) {
    const auto episodes = episodes_in(GetParam()(story));
    ASSERT_EQ(episodes.size(), 1);
    EXPECT_EQ(to_string(episodes[0].diagnosis.verdict), to_string(verdict));
    EXPECT_NEAR(in_seconds(episodes[0].start - story_start), 10, 1.5);
    EXPECT_NEAR(in_seconds(episodes[0].end - story_start), 30, 1.5);
    EXPECT_EQ(episodes[0].peaks.queued, 2000);
  }
};

INSTANTIATE_TEST_SUITE_P(CountersFile, EachForm,
                         ::testing::Values([](const Story& story) { return as_csv(legacy_rows(story)); },
                                           [](const Story& story) { return as_csv(net9_rows(story)); },
                                           [](const Story& story) { return as_json(legacy_rows(story)); },
                                           [](const Story& story) { return as_json(net9_rows(story)); }));

TEST_P(EachForm, AQueueBesideIdleProcessorsIsStarvation) {
  expect_one_episode(incident(3), Verdict::starved);
}

TEST_P(EachForm, AQueueBesideBusyProcessorsIsNot) {
  expect_one_episode(incident(97), Verdict::cpu_saturated);
}

TEST_P(EachForm, ShortQueuesThatMoveAreHealthy) {
  Story story(60, {.completed = 20'000, .cpu_percent = 10});
  for (std::size_t second = 10; second < story.size(); ++second)
    story[second].queued = static_cast<int>(second % 7);
  EXPECT_THAT(episodes_in(GetParam()(story)), IsEmpty());
  EXPECT_TRUE(read_text(GetParam()(story)).can_show_health);
}

TEST_P(EachForm, GivesThePausesOfTheGarbageCollector) {
  const ReadFile read = read_text(GetParam()(incident(50, 800)));
  EXPECT_DOUBLE_EQ(read.ticks[20].gc.value().pause_percent.value(), 80);
  EXPECT_EQ(read.ticks.back().gc.value().paused, 16s);
}

TEST(Net9File, ThatBeginsInAnIncidentHasItsTrueLengthsOnceTheQueueRestsEmpty) {
  Story story = incident(3);
  story.erase(story.begin(), story.begin() + 20);
  const ReadFile read = read_text(as_csv(net9_rows(story)));
  EXPECT_EQ(read.ticks.front().queued, 1200);
  EXPECT_EQ(read.ticks.front().threads, std::nullopt);
  EXPECT_TRUE(read.can_show_health);
  EXPECT_THAT(read.file.notes, Contains(HasSubstr("At its highest it was 20 above")));
}

TEST(Net9File, InventsNoQueueFromAChangeThatIsMissing) {
  Story story = incident(3);
  story.resize(60);
  auto rows = net9_rows(story);
  std::erase_if(
      rows, [](const FileRow& row) { return row.time > story_start + 27s && row.time < story_start + 33s; });
  EXPECT_EQ(read_text(as_csv(rows)).ticks.back().queued, 0);
}

/// From the second `from` on, every row comes `delay` later.
ReadFile read_with_gap(const Story& story, std::chrono::seconds from, std::chrono::seconds delay) {
  auto rows = net9_rows(story);
  for (FileRow& row : rows) {
    if (row.time >= story_start + from) row.time += delay;
  }
  return read_text(as_csv(rows));
}

TEST(Net9File, KeepsItsSumOverALateTick) {
  Story story = incident(3);
  story.resize(30);
  EXPECT_EQ(read_with_gap(story, 20s, 2s).ticks.back().queued, 2000);
  story.resize(60, {2000, 24, 0, 1});
  EXPECT_EQ(read_with_gap(story, 35s, 2s).ticks.back().queued, 2000);
  EXPECT_FALSE(read_with_gap(story, 35s, 30s).can_show_health);
  EXPECT_TRUE(read_with_gap(Story(60), 57s, 2s).can_show_health);
  EXPECT_TRUE(read_with_gap(Story(60), 57s, 30s).can_show_health);
}

TEST(Net9File, NeitherInventsNorDeniesAQueueWhoseEndIsMissing) {
  Story story = incident(3);
  story.resize(60);
  auto rows = net9_rows(story);
  std::erase_if(rows, [](const FileRow& row) {
    return row.time == story_start + 30s || row.time == story_start + 31s;
  });
  const ReadFile read = read_text(as_csv(rows));
  EXPECT_EQ(read.ticks.back().queued, 0);
  EXPECT_FALSE(read.can_show_health);
}

TEST(Net9File, ShowsHealthOnlyIfSomeWorkCompletes) {
  Story story(60, {.completed = 0});
  EXPECT_FALSE(read_text(as_csv(net9_rows(story))).can_show_health);
  story[20].completed = 1;
  EXPECT_TRUE(read_text(as_csv(net9_rows(story))).can_show_health);
}

TEST(Net9File, CannotShowHealthIfTheQueueMayNeverHaveBeenEmpty) {
  Story stuck;  // A thousand items wait throughout, while the pool adds threads.
  for (int second = 0; second < 30; ++second) stuck.push_back({1000, 10 + second, 0, 1});
  EXPECT_FALSE(read_text(as_csv(net9_rows(stuck))).can_show_health);

  const Story whole = incident(3);
  const std::string growing = as_csv(net9_rows({whole.begin() + 15, whole.begin() + 30}));
  EXPECT_FALSE(read_text(growing).can_show_health);
  EXPECT_EQ(episodes_in(growing).at(0).diagnosis.verdict, Verdict::starved);
}

TEST(LegacyFile, WithoutTheCpuGivesNoReasonForAQueue) {
  auto rows = legacy_rows(incident(3));
  std::erase_if(rows, [](const FileRow& row) { return row.name.starts_with("CPU"); });
  for (const Episode& episode : episodes_in(as_csv(rows)))
    EXPECT_EQ(episode.diagnosis.verdict, Verdict::unknown);
  EXPECT_THAT(read_text(as_csv(rows)).file.notes, Contains(HasSubstr("no CPU use")));
}

TEST(LegacyFile, WithoutCompletionsCannotShowThatAQueueMoves) {
  auto rows = legacy_rows(incident(3));
  std::erase_if(rows, [](const FileRow& row) { return row.name.starts_with("ThreadPool Completed"); });
  EXPECT_FALSE(read_text(as_csv(rows)).can_show_health);
}

TEST(LegacyFile, TheTickThatMakesUpForAFreezeIsNoEpisode) {
  Story story(20, {.completed = 20'000, .cpu_percent = 2});
  story[10].queued = story[11].queued = 3;
  story[11].completed = 0;
  auto rows = legacy_rows(story);
  for (FileRow& row : rows) {
    if (row.time >= story_start + 10s) row.time += row.time == story_start + 10s ? 71s : 70s;
  }
  EXPECT_THAT(episodes_in(as_csv(rows)), IsEmpty());
}

TEST(OwnFile, KeepsTheVerdictThatWasRecordedWithMoreEvidence) {
  std::string file = "Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\n";
  for (int second = 10; second < 20; ++second) {
    file += fmt::format(
        "{0},System.Runtime,dotnet.thread_pool.queue.length ({{work_item}}),Metric,30\n"
        "{0},System.Runtime,dotnet.thread_pool.work_item.count ({{work_item}} / 1 sec),Rate,12.345\n"
        "{0},Poolwatch,\"poolwatch.verdict[verdict=at_max_threads,culprit=GET /report]\",Metric,1\n"
        "{0},Poolwatch,poolwatch.workers ({{thread}})[state=running],Metric,1\n"
        "{0},Poolwatch,poolwatch.workers ({{thread}})[state=blocked],Metric,7\n"
        "{0},Poolwatch,poolwatch.queue.oldest_age (ms),Metric,2500\n",
        fmt::format("2026-01-02T03:04:{}.250Z", second));
  }
  const Observation first = read_text(file).ticks.front();
  EXPECT_EQ(first.workers.value().blocked, 7);
  EXPECT_EQ(first.oldest_queued_age, 2500ms);
  EXPECT_EQ(first.completed, 12);
  EXPECT_EQ(episodes_in(file).at(0).diagnosis.verdict, Verdict::at_max_threads);
}

}  // namespace
}  // namespace poolwatch::counters_file
