#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "exporters/scene.hpp"
#include "formats/bodies.hpp"
#include "model/thinning.hpp"
#include "recording/source_history.hpp"
#include "recording/writer.hpp"

namespace poolwatch::diagnosis {
namespace {

class Recording : public ::testing::Test {
 protected:
  static std::filesystem::path make_folder() {
    std::string name = std::filesystem::temp_directory_path() / "poolwatch-XXXXXX";
    return mkdtemp(name.data());
  }
  ~Recording() override { std::filesystem::remove_all(folder); }

  void write(Timeline timeline) { writer.write({{"shop", {SourceKind::pool, std::move(timeline)}}}, 0); }
  void write_news(Scene& scene) {
    if (auto news = scene.tracker.take_news()) write(*std::move(news));
  }
  Timeline stretch(recording::Span span = {}) const {
    const recording::Reader reader(folder);
    return recording::SourceHistory::recorded(reader, "shop", {}).stretch(span);
  }
  EpisodeStory story(std::uint64_t id) const {
    const recording::Reader reader(folder);
    return recording::SourceHistory::recorded(reader, {}, id).story(id);
  }

  const std::filesystem::path folder = make_folder();
  recording::Writer writer{folder, std::chrono::days(10)};
};

std::int64_t longest_queue(const std::deque<Point>& points, recording::Span span = {}) {
  std::int64_t longest = -1;
  for (const Point& point : points)
    longest = span.holds(point.time) ? std::max(longest, point.queued.value()) : longest;
  return longest;
}

TEST_F(Recording, GivesBackWhatMemoryHad) {
  Scene scene;
  const Site site{"load<\"T\">", "db.cpp", 31};
  const WaitsFor wait{WaitKind::lock, "ledger", "10.0.0.7:443", Place{"POST /pay", Site{"charge"}}};
  scene.stacks = {
      {{.count = 2, .lane = "GET /report", .site = site, .waits_for = wait, .frames = {{"read"}, site}}}};
  scene.stall();
  scene.run(4s, [&](int sample) {
    scene.latencies.add(130ms);
    scene.pool.max_threads = sample < 20 ? 1000 : 77;
    write_news(scene);
  });
  scene.release();
  scene.run(3s, [&](int) { write_news(scene); });
  write_news(scene);

  const recording::SourceHistory memory({"shop"}, scene.tracker.timeline(), nullptr);
  EXPECT_EQ(formats::episode_body(story(1)), formats::episode_body(memory.story(1)));
  EXPECT_EQ(story(1).episode.stacks->groups.at(0).waits_for, wait);
  EXPECT_EQ(story(1).changes.back().text, "Changed the maximum from 1000 to 77");
  Timeline recorded = stretch();
  recorded.time = scene.now;
  EXPECT_EQ(formats::stretch_body(recorded), formats::stretch_body(memory.stretch({})));

  const recording::Reader reader(folder);
  EXPECT_EQ(formats::stretch_body(
                recording::SourceHistory({"shop"}, scene.tracker.timeline(), &reader).stretch({})),
            formats::stretch_body(recorded));
}

TEST_F(Recording, WhatASourceCannotKnowStaysUnknown) {
  write({.history = {{.time = Scene::start, .queued = 3}}});
  const Point point = stretch().history.at(0);
  EXPECT_EQ(point.queued, 3);
  EXPECT_FALSE(point.threads || point.workers || point.oldest_queued_age || point.cpu_percent ||
               point.latency_p99);
}

TEST_F(Recording, AnEpisodeThatAKillLeftOpenEndsAtItsLastSample) {
  Scene scene;
  scene.stall();
  scene.run(3s);
  write_news(scene);
  {
    const recording::FolderLock daemon(folder);
    EXPECT_TRUE(story(1).episode.ongoing);
  }
  EXPECT_TRUE(story(1).episode.cut_off);

  const recording::FolderLock next_daemon(folder);
  EXPECT_EQ(writer.recover(), 1);
  writer.recover();
  const EpisodeStory closed = story(1);
  EXPECT_TRUE(closed.episode.cut_off && !closed.episode.ongoing);
  EXPECT_EQ(closed.episode.end, scene.now);
  ASSERT_EQ(closed.changes.size(), 2);
  EXPECT_EQ(closed.changes[1].kind, ChangeKind::stop);
}

TEST_F(Recording, AnyStretchOfTwelveDaysHasItsPeakInABoundedNumberOfRows) {
  std::mt19937 random(1);
  std::deque<Point> all;
  const Time end = Scene::start + std::chrono::days(12);
  for (Time time = Scene::start; time < end; time += std::chrono::seconds(1 + random() % 1200)) {
    all.push_back({.time = time, .queued = static_cast<std::int64_t>(random() % 1'000'000)});
  }
  const auto unfolded = all.end() - 20;
  for (auto first = all.begin(); first < unfolded; first += 100) {
    write({.history = {first, std::min(first + 100, unfolded)}});
    writer.maintain(std::min(first + 100, unfolded)->time);
  }
  write({.history = {unfolded, all.end()}});

  const Time oldest = unfolded->time - std::chrono::days(10);
  EXPECT_GT(stretch().history.front().time, oldest - 30min);
  for (int i = 0; i < 40; ++i) {
    const Time from = i < 10 ? all[all.size() - 1 - random() % 40].time
                             : oldest + (end - oldest) / 1000 * int(random() % 990);
    const recording::Span span{from, from + std::chrono::seconds(2000 << random() % 10)};
    const Timeline found = stretch(span);
    EXPECT_LE(found.history.size(), most_points);
    EXPECT_TRUE(
        std::ranges::all_of(found.history, [&](const Point& point) { return span.holds(point.time); }));
    EXPECT_GE(longest_queue(found.history), longest_queue(all, span));
    EXPECT_LE(longest_queue(found.history),
              longest_queue(all, {span.from - found.step, span.to + found.step}));
  }
  EXPECT_EQ(stretch({all.back().time - 10min, end}).step, 1s);
  EXPECT_EQ(stretch({end - 72h, end - 72h + 10min}).step, 10s);
}

TEST_F(Recording, KeepsTheEvidenceOfTheNewestAndTheLongestEpisodes) {
  const auto stacks = std::make_shared<Stacks>(Stacks{{{.frames = {{std::string(300'000, 'f')}}}}});
  Timeline timeline;
  for (std::uint64_t id = 1; id <= 120; ++id) {
    const Time start = Scene::start + id * 1min;
    timeline.episodes.push_back(
        {.id = id, .start = start, .end = start + (id == 2 ? 50s : 1s), .ongoing = false, .stacks = stacks});
  }
  write(timeline);
  writer.maintain(Scene::start + 3h);
  EXPECT_FALSE(story(1).episode.stacks);
  EXPECT_TRUE(story(2).episode.stacks && story(21).episode.stacks && story(120).episode.stacks);
  EXPECT_EQ(stretch().episodes.size(), 120);

  writer.maintain(Scene::start + std::chrono::days(10) + 100min + 30s);
  EXPECT_EQ(stretch().episodes.size(), 20);
  EXPECT_THROW(story(2), recording::NotFound);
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

}  // namespace
}  // namespace poolwatch::diagnosis
