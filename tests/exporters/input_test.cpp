#include <gmock/gmock.h>

#include "formats/naming.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

auto refuses_with(const std::string& words) {
  return ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr(words));
}

TEST(Text, BytesThatAreNotUtf8BecomeEscapes) {
  EXPECT_EQ(text::valid_utf8("naïve 日本 🧵\n"), "naïve 日本 🧵\n");
  EXPECT_EQ(text::valid_utf8("caf\xe9"), R"(caf\xe9)");
  EXPECT_EQ(text::valid_utf8("\xe6\x97!"), R"(\xe6\x97!)");
  EXPECT_EQ(text::valid_utf8("\xc0\x80"), R"(\xc0\x80)");
  EXPECT_EQ(text::valid_utf8("\xed\xa0\x80"), R"(\xed\xa0\x80)");
  EXPECT_EQ(text::valid_utf8("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");
}

TEST(Text, NothingPrintableMovesTheCursor) {
  EXPECT_EQ(text::printable("é\n\r\x1b\x7f\u009b\u2028\x9b"), R"(é\n\u000d\u001b\u007f\u009b\u2028\x9b)");
}

TEST(Durations, AreReadAsPeopleAndDotnetWriteThem) {
  using namespace std::chrono_literals;
  const std::map<std::string, std::chrono::microseconds> durations{
      {"1m30s", 90s},    {" 1 H 30 m ", 90min},  {"1.5s", 1500ms},    {"7d", 168h},        {"250us", 250us},
      {"00:00:30", 30s}, {"00:00:00.25", 250ms}, {"1.02:00:00", 26h}, {"01:02:00:00", 26h}};
  for (const auto& [text, duration] : durations) {
    EXPECT_EQ(text::parse_duration(text), duration) << text;
    EXPECT_EQ(text::parse_duration(text::written(duration)), duration) << text;
  }
  for (const char* text :
       {"", "20", "1:30", "30s1m", "1s1s", "-1s", "1e3s", "nans", "1..5s", "1m30", "0:0:1x", "99999d"}) {
    EXPECT_EQ(text::parse_duration(text), std::nullopt) << text;
  }
}

TEST(Durations, OneThatRoundsUpIsSpokenInTheNextForm) {
  EXPECT_EQ(text::spoken(9960us), "10 ms");
  EXPECT_EQ(text::spoken(999'600us), "1.0 s");
  EXPECT_EQ(text::spoken(9960ms), "10 s");
}

TEST(NameSets, IgnoreCaseAndBlanks) {
  EXPECT_EQ(formats::parse_name_sets(" NET9 , dotnet-monitor"), formats::net9 | formats::dotnet_monitor);
  EXPECT_EQ(formats::parse_name_sets("none"), 0);
  EXPECT_THAT([] { formats::parse_name_sets("net9,net8"); },
              refuses_with("\"net8\" is not a name set; choose from net9"));
}

TEST(NameSets, WarnOnlyOfThePairThatCountsTwice) {
  EXPECT_TRUE(formats::name_sets_warning(formats::net9_total | formats::otel_net8));
  EXPECT_FALSE(formats::name_sets_warning(formats::net9 | formats::net9_total | formats::legacy));
  EXPECT_FALSE(formats::name_sets_warning(formats::net9 | formats::otel_net8));
}

TEST(ConstantLabels, MustBeWellFormed) {
  EXPECT_NO_THROW(formats::check_constant_labels({{"region", "any \" text"}}));
  for (const char* name : {"", "9lives", "a-b", "__x"}) {
    EXPECT_THAT(
        [&] {
          formats::check_constant_labels({{name, "x"}});
        },
        refuses_with("is not a label name"))
        << name;
  }
}

}  // namespace
}  // namespace poolwatch::diagnosis
