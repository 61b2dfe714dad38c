#include <gmock/gmock.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "exporters/dotnet_cause.hpp"
#include "exporters/scene.hpp"
#include "formats/bodies.hpp"
#include "formats/status_json.hpp"
#include "model/series.hpp"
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
  void write_update(Scene& scene) {
    if (auto update = scene.tracker.take_news()) write(*std::move(update));
  }
  /// As if the daemon had run until then, with a clock that was right.
  void age_to(Time time) { writer.maintain(time, time - std::exchange(maintained, time)); }
  void execute(const char* sql) const {
    sqlite3* database = nullptr;
    sqlite3_open(recording::recording_file(folder).c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
    sqlite3_close(database);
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
  Time maintained = Scene::start;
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
    write_update(scene);
  });
  scene.release();
  scene.run(3s, [&](int) { write_update(scene); });
  write_update(scene);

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

TEST_F(Recording, KeepsHoldersCallersAndKindsOfThread) {
  const auto stacks = std::make_shared<Stacks>(stacks_with_every_member());
  const Episode episode{.id = 1,
                        .start = Scene::start,
                        .end = Scene::start + 1s,
                        .ongoing = false,
                        .diagnosis = {.verdict = Verdict::gc_paused,
                                      .culprit = culprit_of(stacks->groups[0]),
                                      .deadlocks = stacks->deadlocks},
                        .stacks = stacks,
                        .points = {{.time = Scene::start}}};
  write({.episodes = {episode}});
  EXPECT_EQ(formats::episode_body(story(1)), formats::episode_body({{"shop"}, episode}));
  EXPECT_EQ(formats::stacks_body(*story(1).episode.stacks), formats::stacks_body(*stacks));
  EXPECT_TRUE(story(1).episode.stacks->groups.at(0).is_convoy);
}

TEST_F(Recording, KeepsEachSeriesAndWhatIsAbsentStaysAbsent) {
  Point full{.time = Scene::start + 1h};
  for (const Series& series : all_series()) {
    if (series.access.set != nullptr) series.access.set(full, series.name == "threads" ? 500 : 125);
  }
  const std::vector points{Point{.time = Scene::start}, full};
  write({.history = {points[0]}});
  write({.history = {points[1]},
         .episodes = {{.id = 1, .start = Scene::start, .end = full.time, .points = points}}});
  age_to(full.time);
  const recording::Reader reader(folder);
  for (const Series& series : all_series()) {
    const auto expect_both = [&](const auto& found) {
      EXPECT_EQ(series.access.get(found.at(0)), std::nullopt) << series.name;
      EXPECT_EQ(series.access.get(found.at(1)), series.access.get(full)) << series.name;
    };
    expect_both(reader.points("shop", {}, 1s));
    expect_both(reader.points("shop", {}, 10min));
    expect_both(reader.episode("shop", 1).value().points);
  }
}

TEST_F(Recording, ReadsAndWritesWhatALaterReleaseHasAddedTo) {
  write({.history = {{.time = Scene::start, .queued = 3}},
         .episodes = {{.id = 1, .start = Scene::start, .end = Scene::start}},
         .changes = {{Scene::start, ChangeKind::start, "Began"}}});
  execute(R"(
      ALTER TABLE samples ADD COLUMN later REAL;
      UPDATE samples SET verdict = 'later', later = 7;
      INSERT INTO events SELECT source, time_ms, 'later', 'Something new' FROM events;
      UPDATE episodes SET body = '{"verdict": "later", "summary": "Slow", "later": [1],
                                   "culprit": {"waits_for": {"kind": "later", "name": "db"}}}';
      UPDATE evidence SET samples = '{"time_ms": [5], "later": [1], "queued": [4]}',
                          stacks = '{"groups": [{"count": 2, "later": {}}]}')");
  write({.history = {{.time = Scene::start + 1s, .queued = 5}}});

  const Timeline found = stretch();
  EXPECT_EQ(found.history.at(0).verdict, Verdict::unknown);
  EXPECT_EQ(found.history.at(0).queued, 3);
  EXPECT_EQ(found.history.at(1).queued, 5);
  EXPECT_EQ(found.changes.size(), 1);
  const Episode episode = story(1).episode;
  EXPECT_EQ(episode.diagnosis.verdict, Verdict::unknown);
  EXPECT_EQ(episode.diagnosis.summary, "Slow");
  EXPECT_EQ(episode.diagnosis.culprit.value().waits_for, WaitsFor{.name = "db"});
  EXPECT_EQ(episode.points.at(0).queued, 4);
  EXPECT_EQ(episode.stacks->groups.at(0).count, 2);
}

TEST_F(Recording, ACoarseRowOfFormatOneHasNoMoreWorkersThanThreads) {
  write({.history = {{.time = Scene::start, .threads = 8, .workers = WorkerStates{0, 6}}}});
  age_to(Scene::start);
  execute("UPDATE samples SET running = 8 WHERE step_s > 1");
  EXPECT_EQ(recording::Reader(folder).points("shop", {}, 10s).at(0).workers.value().active(), 8);
}

TEST_F(Recording, AClockThatIsAheadForAWhileDeletesNothing) {
  write({.history = {{.time = Scene::start, .queued = 3}}});
  age_to(Scene::start);
  for (int hour = 1; hour <= 23; ++hour) {
    // A restart does not make it believe the clock either.
    recording::Writer(folder, std::chrono::days(10))
        .maintain(Scene::start + std::chrono::years(5) + hour * 1h, 1h);
  }
  writer.maintain(Scene::start + 24h, 1h);
  writer.maintain(Scene::start + std::chrono::years(5), 0s);
  EXPECT_EQ(stretch().step, 1s);
  EXPECT_EQ(stretch().history.at(0).queued, 3);
}

TEST_F(Recording, AStepThatLastsADayIsFollowedButOnlyAsFarAsItLasted) {
  const Time later = Scene::start + std::chrono::days(5);
  write({.history = {{.time = Scene::start, .queued = 3}, {.time = later, .queued = 4}}});
  age_to(later);
  const Time restart = later + std::chrono::days(6);
  writer.maintain(restart, 0s);
  writer.maintain(restart + 23h, 23h);
  EXPECT_EQ(stretch().history.front().queued, 3);
  writer.maintain(restart + std::chrono::years(5), 2h);
  EXPECT_EQ(stretch().history.front().queued, 4);
}

TEST_F(Recording, AClockThatWasAheadFromTheStartHidesNoDetail) {
  writer.maintain(Scene::start + std::chrono::years(5), 0s);
  write({.history = {{.time = Scene::start}, {.time = Scene::start + 1s}}});
  writer.maintain(Scene::start + 1min, 1min);
  EXPECT_EQ(stretch().history.size(), 2);
}

TEST_F(Recording, SamplesFromAClockThatWasAheadDoNotSqueezeTheOthers) {
  const Time wrong = Scene::start + std::chrono::years(5);
  write({.history = {{.time = Scene::start}, {.time = Scene::start + 1s}, {.time = wrong}}});
  const recording::Reader reader(folder);
  const recording::SourceHistory history({"shop"}, {.time = Scene::start + 1min}, &reader);
  EXPECT_EQ(history.stretch({}).step, 1s);
  EXPECT_EQ(history.stretch({wrong - 1s, wrong}).history.size(), 1);
}

TEST_F(Recording, AClockThatIsSetBackOverwritesNothing) {
  const Time later = Scene::start + 20min;
  write({.history = {{.time = Scene::start, .queued = 9}, {.time = later, .queued = 8}}});
  age_to(later);
  const Timeline again{.time = Scene::start, .history = {{.time = Scene::start, .queued = 1, .threads = 4}}};
  write(again);
  writer.maintain(Scene::start, 1min);

  const recording::Reader reader(folder);
  const std::deque<Point> both = reader.points("shop", {Scene::start, Scene::start + 999ms}, 1s);
  EXPECT_EQ(both.at(0).queued, 9);
  EXPECT_EQ(both.at(1).queued, 1);
  const Point coarse = reader.points("shop", {}, 10min).at(0);
  EXPECT_TRUE(coarse.queued == 9 && coarse.threads == 4);
  EXPECT_EQ(
      recording::SourceHistory({"shop"}, again, &reader).stretch({later, later + 1s}).history.at(0).queued,
      8);
}

/// Returns false if the migration needed fewer writes than that, and so was not killed.
bool migrate_and_die_at_write(const std::filesystem::path& folder, int number) {
  static int writes_left = 0;
  writes_left = number;
  const auto write_or_die = +[](int file, const void* bytes, std::size_t count, off64_t offset) {
    if (--writes_left == 0) ::raise(SIGKILL);
    return ::pwrite64(file, bytes, count, offset);
  };
  const pid_t child = ::fork();
  if (child == 0) {
    sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
    system->xSetSystemCall(system, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(write_or_die));
    { const recording::Writer writer(folder, std::chrono::days(7)); }
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_TRUE(status == 0 || WTERMSIG(status) == SIGKILL);
  return status != 0 && WTERMSIG(status) == SIGKILL;
}

TEST_F(Recording, FormatOneIsWholeAfterAKillAtAnyWriteOfItsMigration) {
  const std::filesystem::path copy = folder / "released";
  const auto copy_released = [&] {
    std::filesystem::remove_all(copy);
    std::filesystem::copy(RELEASED_FOLDER "/1.1/state", copy);
  };
  const auto contents = [&] {
    const recording::Reader reader(copy);
    Report report = recording::SourceHistory::recorded(reader, {}, 1).report(1, {});
    report.generated = report.stretch.time = {};
    return formats::report_body(report);
  };
  copy_released();
  const std::string before = contents();

  int kills = 0;
  while (migrate_and_die_at_write(copy, kills + 1)) {
    recording::Writer next(copy, std::chrono::days(7));
    next.verify();
    EXPECT_EQ(contents(), before) << kills;
    next.write({{"trace", {SourceKind::dotnet, {.history = {{.time = Scene::start}}}}}}, 0);
    EXPECT_EQ(recording::Reader(copy).points("trace", {}, 1s).size(), 1) << "A sample may lack its queue.";
    ++kills;
    copy_released();
  }
  EXPECT_GT(kills, 10);
}

TEST_F(Recording, AnEpisodeThatAKillLeftOpenEndsAtItsLastSample) {
  Scene scene;
  scene.stall();
  scene.run(3s);
  write_update(scene);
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
    age_to(std::min(first + 100, unfolded)->time);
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
  age_to(Scene::start + 3h);
  EXPECT_FALSE(story(1).episode.stacks);
  EXPECT_TRUE(story(2).episode.stacks && story(21).episode.stacks && story(120).episode.stacks);
  EXPECT_EQ(stretch().episodes.size(), 120);

  age_to(Scene::start + std::chrono::days(10) + 100min + 30s);
  EXPECT_EQ(stretch().episodes.size(), 20);
  EXPECT_THROW(story(2), recording::NotFound);
}

TEST_F(Recording, AnEpisodeKeepsTheCollectorTheBusiestRoutesAndTheQueuesOfItsWorstMoment) {
  Scene scene;
  scene.pool.gc =
      GcStats{.pause_percent = 3.5, .longest_pause = 400us, .generation_bytes = {{1, 2, 3, 4, 5}}};
  for (int i = 0; i < 9; ++i)
    scene.pool.routes.push_back({.route = "/" + std::to_string(i), .active = i, .handler_p50 = 300us});
  scene.pool.resources = {{.name = "idle"}, {.name = "db", .capacity = 20, .in_use = 20, .waiters = 9}};
  scene.stall();
  scene.run(3s);
  scene.release();
  scene.pool.routes.clear();
  scene.run(3s);
  write_update(scene);

  const auto [gc, routes, resources] = scene.episodes().at(0).circumstances;
  ASSERT_EQ(routes.size(), 5);
  EXPECT_EQ(routes.front().route, "/8");
  ASSERT_EQ(resources.size(), 1);
  EXPECT_EQ(gc.value().pause_percent, 3.5);
  EXPECT_EQ(formats::circumstances_json(story(1).episode.circumstances),
            formats::circumstances_json({gc, routes, resources}));
}

}  // namespace
}  // namespace poolwatch::diagnosis
