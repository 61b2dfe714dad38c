#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "formats/status_json.hpp"
#include "terminal/descriptions.hpp"
#include "terminal/layout.hpp"
#include "terminal/watch.hpp"

namespace poolwatch::terminal {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;

auto refuses_with(const char* words) {
  return ::testing::ThrowsMessage<std::invalid_argument>(HasSubstr(words));
}

TEST(Terminal, ReadsDurationsAsDotnetCountersAndPeopleWriteThem) {
  EXPECT_EQ(parse_watch_duration("01:02:03:04").count(), 86400 + 7200 + 180 + 4);
  EXPECT_EQ(parse_watch_duration("05:30").count(), 330);
  EXPECT_EQ(parse_watch_duration("90").count(), 90);
  EXPECT_EQ(parse_watch_duration("5M").count(), 300);
  for (const char* text : {"", "s", "0", "-1", "1.5", "1:2:3:4:5", "1::2", "1:2m", "500ms", "4000000000d"}) {
    EXPECT_THAT([&] { parse_watch_duration(text); }, refuses_with("dd:hh:mm:ss")) << text;
  }
}

TEST(Terminal, ReadsUrlsAsPeopleTypeThem) {
  for (const char* url : {"http://host:9464", "host:9464", "HTTP://host:9464/"}) {
    EXPECT_EQ(admin_url(url), "http://host:9464");
  }
  EXPECT_EQ(admin_url("https://me:pw@host/poolwatch/"), "https://me:pw@host/poolwatch");
  EXPECT_THAT([] { admin_url("me:12/34@host"); }, refuses_with("percent-encode"));
  EXPECT_THAT([] { admin_url("ftp://me:secret@host"); }, refuses_with("--url"));
  EXPECT_THAT([] { admin_url("ftp://me:secret@host"); }, ::testing::Not(refuses_with("secret")));
}

TEST(Terminal, ALanesNameNeitherBeginsNorBreaksARow) {
  const Counters counters("poolwatch.lane.blocked", "net9", 1);
  const auto rows =
      counters.read({.lanes = {{.name = "=cmd\n\x1b[2J", .workers = {.blocked = 1}}}}, std::nullopt);
  EXPECT_EQ(rows.at(0).label(), R"(poolwatch.lane.blocked ({thread})[lane==cmd\n\u001b[2J])");
}

/// Of a process that has used 1 ms of CPU for each item, and says that it completes 3 a second.
Status totals_at(Duration time, int completed) {
  return {.time = Time(time),
          .completed = completed,
          .completed_per_second = 3,
          .process = ProcessStatus{.cpu = {.user = completed * 1ms}}};
}

double rate_between(const Status& before, const Status& now,
                    const char* counter = "dotnet.thread_pool.work_item.count") {
  return Counters(counter, "net9", 2).read(now, before).at(0).value;
}

TEST(Terminal, ARateIsTheIncreaseUnlessTheDaemonRestarted) {
  const Counters counters("System.Runtime[threadpool-completed-items-count]", "net9", 2);
  const auto rows = counters.read(totals_at(2003ms, 130), totals_at(0s, 100));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].label(), "ThreadPool Completed Work Item Count (Count / 2 sec)");
  EXPECT_EQ(rows[0].value, 30);

  Status restarted = totals_at(2s, 500);
  restarted.process->start += 1s;
  EXPECT_EQ(rate_between(totals_at(0s, 100), restarted), 6);
  EXPECT_EQ(rate_between(totals_at(0s, 100), totals_at(2s, 8)), 6);
}

TEST(Terminal, ARateIsOverTheTimeThatPassed) {
  for (const int seconds : {1, 2, 3, 600}) {
    const Status now = totals_at(seconds * 1s, 20 * seconds);
    EXPECT_EQ(rate_between(totals_at(0s, 0), now), 40) << seconds;
    EXPECT_EQ(rate_between(totals_at(0s, 0), now, "dotnet.process.cpu.time"), 0.04) << seconds;
  }
}

TEST(Terminal, ARateGoesByWhenTheSourceCountedItsTotals) {
  const auto counted_at = [](Duration read_at, Status status) {
    status.read_at = read_at;
    return status;
  };
  const Status before = counted_at(50s, totals_at(0s, 0));
  EXPECT_EQ(rate_between(before, counted_at(58s, totals_at(2s, 160))), 40);
  EXPECT_EQ(rate_between(before, counted_at(50s, totals_at(2s, 0))), 6)
      << "no newer count is not a rate of 0";
}

TEST(Terminal, AStatusReadsTheSameFromAProcessAndFromADaemon) {
  const Snapshot snapshot{
      .source = {"Shop", SourceKind::dotnet},
      .pool = Observation{.read_at = 7s,
                          .processors = 2,
                          .threads = 9,
                          .queued = 5,
                          .oldest_queued_age = 80ms,
                          .completed = 60,
                          .lanes = {{.name = "reports", .queued = 4, .workers = {1, 2}}},
                          .process = ProcessStats{.cpu = {3s, 1s}, .resident_bytes = 4096}},
      .findings = {.time = Time(9s),
                   .diagnosis = {.verdict = Verdict::starved,
                                 .culprit = Culprit{.lane = "reports"},
                                 .summary = "Starved.",
                                 .advice = "Await."},
                   .workers = WorkerStates{1, 6},
                   .cpu_percent = 12.5,
                   .completed_per_second = 4}};
  const auto shown = [](const Status& status) {
    std::vector<std::string> lines =
        lay_out({"Running", "", status, Counters("", "net9", 1).read(status, std::nullopt)}, 100, 100);
    lines.push_back(timestamp(status.time) + describe(status.diagnosis));
    return lines;
  };
  const Status sent = formats::read_status(boost::json::parse(formats::status_body(snapshot)));
  EXPECT_EQ(shown(sent), shown(status_of(snapshot)));
  EXPECT_EQ(describe(sent.diagnosis), "starved\nStarved.\nAwait.\n");
  EXPECT_EQ(sent.read_at, 7s);
}

TEST(Terminal, AFigureThatIsUnknownHasNoRow) {
  const auto rows =
      Counters("", "net9", 1).read({.diagnosis = {.verdict = Verdict::unknown}, .threads = 3}, std::nullopt);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].label(), "dotnet.thread_pool.thread.count ({thread})");
  EXPECT_EQ(rows[1].label(), "poolwatch.verdict[verdict=unknown]");
}

Status crowded_status() {
  std::string words;
  for (int word = 0; word < 45; ++word) words += "words ";
  Status status{
      .diagnosis = {.verdict = Verdict::starved, .summary = words + "summary", .advice = words + "advice"},
      .threads = 7,
      .workers = WorkerStates{3, 4},
      .queued = 7,
      .oldest_queued_age = 7ms,
      .completed = 7,
      .completed_per_second = 7,
      .process = ProcessStatus{.cpu = {7ms, 7ms}, .processors = 7, .cpu_percent = 7, .resident_bytes = 7}};
  for (int lane = 0; lane < 40; ++lane) {
    status.lanes.push_back(
        {.name = "GET /work/sleep/" + std::to_string(lane), .queued = lane == 31 ? 900 : 1});
  }
  return status;
}

TEST(Terminal, MonitorKeepsWhatMattersMostOn80By24) {
  const Status status = crowded_status();
  const auto lines =
      lay_out({"Running", "", status, Counters("", "net9", 1).read(status, std::nullopt)}, 80, 23);
  EXPECT_EQ(lines.size(), 23U);
  EXPECT_THAT(lines, Each(::testing::SizeIs(::testing::Lt(80))));
  EXPECT_THAT(lines, AllOf(Contains(EndsWith("summary")), Contains(EndsWith("advice")),
                           Contains(HasSubstr("thread.count")),
                           Contains(AllOf(HasSubstr("sleep/31]"), EndsWith("900"))),
                           Contains(HasSubstr("enlarge the window"))));
}

TEST(Terminal, MonitorMarksEachOldFigure) {
  const Status status = crowded_status();
  const auto rows = Counters("System.Runtime", "legacy", 1).read(status, std::nullopt);
  const auto lines = lay_out({"Lost", "no status", status, rows}, 80, 23);
  EXPECT_THAT(lines, Contains(EndsWith(" (old)")).Times(rows.size()));
  EXPECT_THAT(lines, Contains(::testing::StartsWith("(old) words")));
}

}  // namespace
}  // namespace poolwatch::terminal
