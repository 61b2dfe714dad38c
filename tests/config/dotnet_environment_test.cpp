#include "loading.hpp"

namespace poolwatch::config {
namespace {

constexpr const char* force_min = "DOTNET_ThreadPool_ForceMinWorkerThreads";
constexpr const char* force_max = "DOTNET_ThreadPool_ForceMaxWorkerThreads";

Config under_dotnet(const Variables& environment, Variables flags = {}) {
  flags.emplace("--policy", "dotnet");
  return load({.environment = environment, .flags = flags});
}

/// 0 stands for automatic.
std::pair<int, int> limits(const Config& config) {
  return {config.server.pool.min_threads, config.server.pool.max_threads};
}

TEST(DotnetEnvironment, ThreadLimitsAreHexadecimalAndProcessorsDecimal) {
  const Config config =
      under_dotnet({{force_min, "20"}, {force_max, "0xFF"}, {"DOTNET_PROCESSOR_COUNT", "20"}});
  EXPECT_EQ(limits(config), std::pair(32, 255));
  EXPECT_EQ(config.server.pool.processor_count, 20);
  EXPECT_THAT(config.warnings, IsEmpty());
}

TEST(DotnetEnvironment, TheOldPrefixCountsWhenTheNewOneIsUnset) {
  const Variables environment{{"COMPlus_ThreadPool_ForceMinWorkerThreads", "A"},
                              {"COMPlus_ThreadPool_ForceMaxWorkerThreads", "100"},
                              {force_max, "200"}};
  EXPECT_EQ(limits(under_dotnet(environment, {{"--policy", "dotnet-framework"}})), std::pair(10, 512));
}

TEST(DotnetEnvironment, OurOwnSettingsWin) {
  const Config config = under_dotnet({{force_min, "20"}, {force_max, "100"}, {"DOTNET_PROCESSOR_COUNT", "9"}},
                                     {{"--min-threads", "3"}, {"--processor-count", "4"}});
  EXPECT_EQ(limits(config), std::pair(3, 256));
  EXPECT_EQ(config.server.pool.processor_count, 4);
  EXPECT_EQ(limits(under_dotnet({{force_min, "20"}}, {{"--max-threads", "8"}})), std::pair(0, 8));
  EXPECT_EQ(limits(under_dotnet({{force_max, "4"}}, {{"--min-threads", "8"}})), std::pair(8, 0));
}

TEST(DotnetEnvironment, AMinimumAboveTheMaximumVoidsBoth) {
  const Config config = under_dotnet({{force_min, "20"}, {force_max, "10"}});
  EXPECT_EQ(limits(config), std::pair(0, 0));
  EXPECT_EQ(config.warnings.size(), 2U);
}

TEST(DotnetEnvironment, AMaximumAloneIsRaisedToTheProcessorCount) {
  EXPECT_EQ(limits(under_dotnet({{force_max, "2"}, {"DOTNET_PROCESSOR_COUNT", "8"}})), std::pair(0, 8));
  EXPECT_EQ(limits(under_dotnet({{force_min, "1"}, {force_max, "2"}, {"DOTNET_PROCESSOR_COUNT", "8"}})),
            std::pair(1, 2));
}

TEST(DotnetEnvironment, AnInvalidValueIsSkippedWithAWarning) {
  for (const char* value : {"many", "-1", "8000", "0x", "2 2"}) {
    const Config config = under_dotnet({{force_min, value}});
    EXPECT_EQ(limits(config), std::pair(0, 0)) << value;
    EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("must be hexadecimal"))) << value;
  }
}

TEST(DotnetEnvironment, TheAdaptivePolicyIgnoresIt) {
  const Config config = load({.environment = {{force_min, "20"}}});
  EXPECT_EQ(limits(config), std::pair(0, 0));
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("the dotnet policies only")));
}

}  // namespace
}  // namespace poolwatch::config
