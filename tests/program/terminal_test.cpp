#include <gmock/gmock.h>

#include "terminal/layout.hpp"
#include "terminal/watch.hpp"

namespace poolwatch::terminal {
namespace {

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
  const auto rows = counters.read({.lanes = {{.name = "=cmd\n\x1b[2J", .blocked = 1}}}, std::nullopt);
  EXPECT_EQ(rows.at(0).label(), R"(poolwatch.lane.blocked ({thread})[lane==cmd\n\u001b[2J])");
}

TEST(Terminal, ARateIsTheIncreaseUnlessTheDaemonRestarted) {
  const Counters counters("System.Runtime[threadpool-completed-items-count]", "net9", 2);
  const SourceStatus before{.start_ms = 1, .completed = 100};
  const auto rows = counters.read({.start_ms = 1, .completed = 130}, before);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].label(), "ThreadPool Completed Work Item Count (Count / 2 sec)");
  EXPECT_EQ(rows[0].value, 30);
  EXPECT_EQ(counters.read({.start_ms = 2, .completed = 8, .completed_per_second = 3}, before)[0].value, 6);
}

TEST(Terminal, AFigureThatIsUnknownHasNoRow) {
  const auto rows = Counters("", "net9", 1).read({.verdict = "unknown", .threads = 3}, std::nullopt);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].label(), "dotnet.thread_pool.thread.count ({thread})");
  EXPECT_EQ(rows[1].label(), "poolwatch.verdict[verdict=unknown]");
}

SourceStatus crowded_status() {
  std::string words;
  for (int word = 0; word < 45; ++word) words += "words ";
  SourceStatus status{.verdict = "starved", .summary = words + "summary", .advice = words + "advice"};
  for (Figure* figure :
       {&status.threads, &status.running, &status.blocked, &status.idle, &status.queued,
        &status.oldest_queued_ms, &status.completed, &status.completed_per_second, &status.cpu_percent,
        &status.cpu_user_ms, &status.cpu_system_ms, &status.processors, &status.resident_bytes}) {
    *figure = 7;
  }
  for (int lane = 0; lane < 40; ++lane) {
    status.lanes.push_back(
        {.name = "GET /work/sleep/" + std::to_string(lane), .queued = lane == 31 ? 900. : 1.});
  }
  return status;
}

TEST(Terminal, MonitorKeepsWhatMattersMostOn80By24) {
  const SourceStatus status = crowded_status();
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
  const SourceStatus status = crowded_status();
  const auto rows = Counters("System.Runtime", "legacy", 1).read(status, std::nullopt);
  const auto lines = lay_out({"Lost", "no status", status, rows}, 80, 23);
  EXPECT_THAT(lines, Contains(EndsWith(" (old)")).Times(rows.size()));
  EXPECT_THAT(lines, Contains(::testing::StartsWith("(old) words")));
}

}  // namespace
}  // namespace poolwatch::terminal
