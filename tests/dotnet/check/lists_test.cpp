#include <gmock/gmock.h>

#include "check/allow_list.hpp"
#include "check/test_code.hpp"

namespace poolwatch::dotnet::check {
namespace {

Finding finding_in(const std::string& function, WaitKind kind, int line = 1) {
  return {.site = {function, "Shop.cs", line}, .waits_for = {.kind = kind}};
}

TEST(AllowListTest, AllowsByMethodAndKindWhereverTheLineMoves) {
  const AllowList list("\xEF\xBB\xBF# Old sins\r\n\r\n  task \t Orders.Get  # Until the driver is async\r\n");
  EXPECT_TRUE(list.allows(finding_in("Orders.Get", WaitKind::task, 99)));
  EXPECT_FALSE(list.allows(finding_in("Orders.Get", WaitKind::sleep)));
  EXPECT_FALSE(list.allows(finding_in("Orders.GetAll", WaitKind::task)));
}

TEST(AllowListTest, ALambdaStaysAllowedWhenItIsRenumbered) {
  const AllowList list(AllowList().rewritten_for({finding_in("Program.Main.lambda3", WaitKind::task)}));
  EXPECT_TRUE(list.allows(finding_in("Program.Main.lambda4", WaitKind::task)));
  EXPECT_FALSE(AllowList("task Orders.Get2").allows(finding_in("Orders.Get3", WaitKind::task)));
}

TEST(AllowListTest, ReportsAndDropsEntriesThatNoLongerOccurAndKeepsComments) {
  const AllowList list("# Ours\nsleep Gone.Away\ntask Orders.Get # Why\n");
  const std::vector findings{finding_in("Orders.Get", WaitKind::task), finding_in("New.Sin", WaitKind::lock)};
  const auto unused = list.unused_by(findings);
  ASSERT_EQ(unused.size(), 1U);
  EXPECT_EQ(unused[0].line, 2);
  EXPECT_EQ(list.rewritten_for(findings), "# Ours\ntask Orders.Get # Why\nlock New.Sin\n");
}

TEST(AllowListTest, RefusesALineThatIsNoEntry) {
  for (const char* line : {"Orders.Get", "task", "tasks Orders.Get", "task # Orders.Get"}) {
    EXPECT_THAT([&] { AllowList(std::string("\n") + line); },
                ::testing::ThrowsMessage<std::invalid_argument>(::testing::StartsWith("2: ")));
  }
}

TEST(TestCodeTest, KnowsTestsByTheirFrameworkOrTheirName) {
  const TestCode tests(R"({"targets": {"net9.0": {
    "Specs/1.0.0": {"dependencies": {"Shop": "1.0.0", "xunit": "2.9.0"}, "runtime": {"Specs.dll": {}}},
    "Shop/1.0.0": {"dependencies": {"Npgsql": "9.0.0"}, "runtime": {"Shop.dll": {}}}}}})");
  for (const char* name : {"Specs.dll", "Shop.UnitTests.dll", "xunit.core.dll", "testhost.dll"})
    EXPECT_TRUE(tests.contains(name)) << name;
  for (const char* name : {"Shop.dll", "Contests.dll", "TUnited.dll", ""})
    EXPECT_FALSE(tests.contains(name)) << name;
}

}  // namespace
}  // namespace poolwatch::dotnet::check
