// The same counters, as other locales, versions and programs write them.
#include <gmock/gmock.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <random>
#include <stdexcept>

#include "files.hpp"

namespace poolwatch::counters_file {
namespace {

using boost::replace_all_copy;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

/// One line for each tick.
std::string figures_of(const std::string& text) {
  const ReadFile read = read_text(text);
  std::string lines;
  for (std::size_t index = 0; index < read.ticks.size(); ++index) {
    const Observation& tick = read.ticks[index];
    lines +=
        fmt::format("{} s: queue {}, threads {}, completed {}, CPU {}\n",
                    in_seconds(read.times[index] - story_start), tick.queued.value(),
                    tick.threads.value_or(-1), tick.completed.value_or(0), tick.cpu_percent.value_or(-1));
  }
  return lines;
}

std::string error_of(const std::string& text) try {
  read_text(text);
  return "no error";
} catch (const std::runtime_error& error) {
  return error.what();
}

class Forms : public ::testing::Test {
 protected:
  const std::vector<FileRow> rows = legacy_rows(incident(2.25));
  const std::string plain = as_csv(rows);
  const std::string expected = figures_of(plain);
};

TEST_F(Forms, ThePlainOneIsReadAsWritten) {
  EXPECT_THAT(expected, HasSubstr("\n29 s: queue 2000, threads 24, completed 5800, CPU 2.25\n"));
  EXPECT_EQ(figures_of(as_json(rows)), expected);
  EXPECT_EQ(read_text(as_json(rows)).file.process_name, "Shop");
}

TEST_F(Forms, TimesOfAnyLocale) {
  for (const char* layout :
       {"%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %I:%M:%S\u202F%p", "%d/%m/%Y %H:%M:%S", "%d.%m.%Y %H.%M.%S",
        "%d.%m.%Y г. %H:%M:%S", "%d/%m/%Y %I:%M:%S p. m.", "%Y. %m. %d. %H:%M:%S", "%Y/%m/%d 下午 %I:%M:%S",
        "%Y-%m-%d 오후 %I:%M:%S", "%d-%b-%y %H:%M:%S", "%b %d %Y %H:%M:%S", "%d/%m/2568 %H:%M:%S",
        "%Y-%m-%d %H:%M:%SZ", "%d.%m.%Y %H:%M"}) {
    EXPECT_EQ(figures_of(as_csv(rows, layout)), expected) << layout;
  }
  const ReadFile persian = read_text(as_csv(rows, "1404/02/31 %H:%M:%S"));
  EXPECT_EQ(persian.times.back(), Time(16h + 29min + 18s));
}

TEST_F(Forms, MidnightShowsWhichNumberIsTheDay) {
  const auto midnight = std::chrono::sys_days(std::chrono::March / 5 / 2025);
  for (const char* layout : {"%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"}) {
    const ReadFile read = read_text(as_csv(legacy_rows(Story(20), midnight - 10s), layout));
    EXPECT_EQ(read.times.at(10), midnight) << layout;
    EXPECT_THAT(read.file.notes, Not(Contains(HasSubstr("month first"))));
  }
  EXPECT_THAT(read_text(as_csv(legacy_rows(Story(20), midnight))).file.notes,
              Contains(HasSubstr("month first")));
}

TEST_F(Forms, UnquotedDecimalCommas) {
  EXPECT_EQ(figures_of(replace_all_copy(plain, "2.25", "2,25")), expected);
  EXPECT_EQ(figures_of(replace_all_copy(replace_all_copy(as_json(rows), "2.25", "2,25"), "19.5", "NaN")),
            expected);
}

TEST_F(Forms, SavedAgainByASpreadsheet) {
  std::string german = replace_all_copy(replace_all_copy(plain, ",", ";"), "2.25", "2,25");
  german = replace_all_copy(german, ";2000\n", ";2.000\n");
  EXPECT_EQ(figures_of("\xEF\xBB\xBFsep=;\r\nShop;;;;\r\n" + german + ";;;;\r\n"), expected);
  EXPECT_EQ(figures_of(replace_all_copy(plain, ",2000\n", ",\"2,000\"\n")), expected);
  EXPECT_EQ(figures_of(replace_all_copy(replace_all_copy(plain, "\r", ""), "\n", ";;;;;\r")), expected);

  EXPECT_EQ(figures_of(replace_all_copy(plain, "CPU Usage", "CPU\u00A0Usage")), expected);

  std::string utf16 = "\xFF\xFE";
  for (const char letter : replace_all_copy(plain, ",", "\t")) utf16 += {letter, '\0'};
  EXPECT_EQ(figures_of(utf16), expected);
}

TEST_F(Forms, SortedByNameOrNewestFirst) {
  auto sorted = rows;
  std::ranges::stable_sort(sorted, {}, &FileRow::name);
  EXPECT_EQ(figures_of(as_csv(sorted)), expected);
  EXPECT_EQ(figures_of(as_csv({rows.rbegin(), rows.rend()})), expected);
}

TEST_F(Forms, RowsThatAreStampedLateOrAfterTheClockWasSetBack) {
  auto late = rows;
  for (FileRow& row : late) {
    if (row.time >= story_start + 12s && row.time < story_start + 15s) row.time = story_start + 15s;
    if (row.time == story_start + 20s && row.name.starts_with("ThreadPool")) row.time += 1s;
    if (row.time >= story_start + 25s) row.time -= 1h;
  }
  EXPECT_EQ(figures_of(as_csv(late)), expected);
  EXPECT_THAT(read_text(as_csv(late)).file.notes, Contains(HasSubstr("clock goes back at line 154")));
}

TEST_F(Forms, TheHourThatDaylightSavingSkipsIsNotCounted) {
  const auto change = std::chrono::sys_days(std::chrono::March / 30 / 2025) + 2h;
  const auto length_of = [&](std::chrono::sys_seconds skip_at, const char* layout) {
    auto skipping = legacy_rows(Story(200), skip_at - 100s);
    for (FileRow& row : skipping) {
      if (row.time >= skip_at) row.time += 1h;
    }
    const ReadFile read = read_text(as_csv(skipping, layout));
    return read.times.back() - read.times.front();
  };
  EXPECT_EQ(length_of(change, "%F %T"), 199s);
  EXPECT_EQ(length_of(change, "%F %R"), 199s);
  EXPECT_EQ(length_of(change, "%F %TZ"), 1h + 199s);
  EXPECT_EQ(length_of(change + 7min, "%F %T"), 1h + 199s);
}

TEST_F(Forms, SecondsThatWereDroppedOnOnlyOneDay) {
  const auto midnight = std::chrono::sys_days(std::chrono::August / 13 / 2025);
  const auto before = legacy_rows(Story(400), midnight - 400s);
  const auto after = legacy_rows(Story(400), midnight);
  for (const auto& [first, second] : {std::pair("%D %R", "%D %T"), std::pair("%D %T", "%D %R")}) {
    const std::string rest = as_csv(after, second);
    const ReadFile read = read_text(as_csv(before, first) + rest.substr(rest.find('\n') + 1));
    EXPECT_EQ(read.times.at(400), midnight);
    EXPECT_EQ(read.times.back(), midnight + 399s);
  }
}

TEST_F(Forms, AFileThatWasCutInsideItsLastValue) {
  const std::string row = "08/14/2025 16:29:19,System.Runtime,ThreadPool Queue Length,Metric,";
  for (const char* cut : {"-", "1E", "\"2,0"}) {
    EXPECT_EQ(figures_of(plain + row + cut), expected) << cut;
    EXPECT_THAT(read_text(plain + row + cut).file.notes, Contains(HasSubstr("cut short")));
  }
  EXPECT_THAT(error_of(plain + row + "\"2\n" + row + "3\n"), HasSubstr("a quote is not closed"));
}

TEST_F(Forms, AGapStaysAGap) {
  auto with_gap = rows;
  std::erase_if(with_gap, [](const FileRow& row) {
    return row.time > story_start + 4s && row.time < story_start + 15s;
  });
  const ReadFile read = read_text(as_csv(with_gap));
  EXPECT_EQ(read.times.at(5), story_start + 15s);
  EXPECT_THAT(read.file.notes, Contains(HasSubstr("1 gap")));
}

TEST_F(Forms, TheIntervalIsInTheNamesOrElseInTheTimes) {
  const auto slow = legacy_rows(Story(40), story_start, 5s);
  EXPECT_EQ(read_text(as_csv(slow)).file.interval, 5s);
  for (const char* layout : {"%F %T", "%F %R"}) {
    const std::string oldest =
        replace_all_copy(as_csv(slow, layout), "Item Count (Count / 5 sec)", "Items / 1 sec");
    EXPECT_EQ(read_text(oldest).file.interval, 5s) << layout;
  }
}

TEST_F(Forms, AFileThatWasCutShortGivesWhatItHas) {
  for (const std::string& whole : {plain, as_json(rows)}) {
    const ReadFile read = read_text(whole.substr(0, whole.rfind("Queue Length")));
    EXPECT_EQ(read.ticks.size(), 39);
    EXPECT_THAT(read.file.notes, Contains(HasSubstr("cut short")));
  }
  EXPECT_EQ(read_text(as_json(rows).substr(0, 9000)).file.process_name, "Shop");
}

TEST_F(Forms, CpuUseThatLostItsDecimalPointIsUnknown) {
  const ReadFile read = read_text(replace_all_copy(plain, "2.25", "2.253.906.250"));
  EXPECT_EQ(read.ticks.at(20).cpu_percent, std::nullopt);
  EXPECT_THAT(read.file.notes, Contains(HasSubstr("far over 100% in 20 ticks")));
}

TEST_F(Forms, AnErrorNamesTheLineAndTheCause) {
  EXPECT_EQ(error_of(replace_all_copy(plain, ",2000\n", ",many\n")),
            R"(line 178: the value "many" of "ThreadPool Queue Length" is not a number)");
  EXPECT_EQ(error_of(replace_all_copy(plain, ",2000\n", ",-1\n")),
            R"(line 178: "ThreadPool Queue Length" cannot be "-1")");
  EXPECT_EQ(error_of(as_csv(rows, "%M:%S.0")), R"(line 2: "28:39.0" is not a date and time)");
  EXPECT_EQ(error_of(replace_all_copy(plain, "Mean/Increment", "Sum")),
            R"(line 1: the header has no column "Mean/Increment")");
  EXPECT_THAT(error_of(plain + plain), HasSubstr("line 242: a second header"));
  EXPECT_THAT(error_of(plain + '"' + std::string(2 * most_row_bytes, 'x')),
              HasSubstr("line 242: the row is over 64 KiB"));
  EXPECT_THAT(error_of(replace_all_copy(plain, "Queue", "Other")),
              HasSubstr("no row of the thread pool's queue"));
  EXPECT_THAT(error_of("{\"Events\": [\n{\"name\" 1}]}"), HasSubstr("line 2: the event"));
  EXPECT_THAT(error_of("name,age\nAnn,3\n"), HasSubstr("not a file of counters"));
  EXPECT_EQ(error_of(as_csv({})), "it has no rows of counters");
  EXPECT_EQ(error_of(""), "it is empty");

  auto by_value = rows;
  std::ranges::shuffle(by_value, std::mt19937(1));
  EXPECT_THAT(error_of(as_csv(by_value)), HasSubstr("sort the file by time"));
}

TEST(Fuzz, ADamagedFileIsRefusedOrReadWithTimesThatGoForward) {
  const Story story(6, {.queued = 3});
  const std::vector<std::string> files{as_csv(legacy_rows(story), "%d.%m.%y %I:%M %p"),
                                       as_csv(net9_rows(story)), as_json(net9_rows(story))};
  const std::vector<std::string> pieces{
      "\"", ",", ";", "\n", "{", "}",           "[",    "\\",  "-",        ".",
      ":",  "/", "+", "0",  "9", "99999999999", "e308", "NaN", "\xFF\xFE", std::string(1, '\0')};
  std::mt19937 random(1);
  int read_count = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string file = files[random() % files.size()];
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      file.replace(random() % file.size(), random() % 3, pieces[random() % pieces.size()]);
    }
    if (round % 10 == 0) file.resize(random() % file.size());
    ReadFile read;
    try {
      read = read_text(file);
    } catch (const std::runtime_error&) {
      continue;
    }
    ++read_count;
    ASSERT_EQ(std::ranges::adjacent_find(read.times, std::greater_equal()), read.times.end()) << file;
    for (const Observation& tick : read.ticks) {
      ASSERT_TRUE(tick.queued >= 0 && tick.cpu_percent.value_or(0) >= 0 && tick.cpu_percent <= 100) << file;
    }
  }
  EXPECT_GT(read_count, 300);
}

}  // namespace
}  // namespace poolwatch::counters_file
