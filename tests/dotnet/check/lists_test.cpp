#include <gmock/gmock.h>

#include "check/allow_list.hpp"
#include "check/test_code.hpp"

namespace poolwatch::dotnet::check {
namespace {

Finding finding_in(const std::string& function, WaitKind kind, int line = 1) {
  return {.site = {function, "Shop.cs", line}, .waits_for = {.kind = kind}};
}

bool allows(const AllowList& list, const Finding& finding) { return list.not_allowed({finding}).empty(); }

TEST(AllowListTest, AllowsByMethodAndKindWhereverTheLineMoves) {
  const AllowList list("\xEF\xBB\xBF# Old sins\r\n\r\n  task \t Orders.Get  # Until the driver is async\r\n");
  EXPECT_TRUE(allows(list, finding_in("Orders.Get", WaitKind::task, 99)));
  EXPECT_FALSE(allows(list, finding_in("Orders.Get", WaitKind::sleep)));
  EXPECT_FALSE(allows(list, finding_in("Orders.GetAll", WaitKind::task)));
}

TEST(AllowListTest, ALambdaStaysAllowedWhenItIsRenumbered) {
  const AllowList list(AllowList().rewritten_for({finding_in("Program.Main.lambda3", WaitKind::task)}));
  EXPECT_TRUE(allows(list, finding_in("Program.Main.lambda4", WaitKind::task)));
  EXPECT_FALSE(allows(AllowList("task Orders.Get2"), finding_in("Orders.Get3", WaitKind::task)));
}

TEST(AllowListTest, ReportsAndDropsEntriesThatNoLongerOccurAndKeepsComments) {
  const AllowList list("# Ours\nsleep Gone.Away\ntask Orders.Get # Why\n");
  const std::vector findings{finding_in("Orders.Get", WaitKind::task), finding_in("New.Sin", WaitKind::lock)};
  const auto unused = list.mismatches(findings);
  ASSERT_EQ(unused.size(), 1U);
  EXPECT_EQ(unused[0].line, 2);
  EXPECT_EQ(list.rewritten_for(findings), "# Ours\ntask Orders.Get # Why\nlock New.Sin\n");
}

TEST(AllowListTest, AnEntryAcceptsOneLineUnlessItSaysMore) {
  const std::vector three{finding_in("Program.Main.lambda1", WaitKind::task, 10),
                          finding_in("Program.Main.lambda2", WaitKind::task, 20),
                          finding_in("Program.Main.lambda2", WaitKind::task, 21)};
  for (const char* too_few : {"", " x2", " x2\ntask Program.Main.lambda x2"}) {
    const AllowList list(std::string("task Program.Main.lambda") + too_few);
    EXPECT_EQ(list.not_allowed(three).size(), 3U) << too_few;
    EXPECT_EQ(list.mismatches(three).at(0).found, 3);
  }
  const std::string text = AllowList("task Program.Main.lambda  # Why\r\n").rewritten_for(three);
  EXPECT_EQ(text, "task Program.Main.lambda x3  # Why\r\n");
  EXPECT_TRUE(AllowList(text).not_allowed(three).empty());
  EXPECT_TRUE(allows(AllowList(text), three[0]));
  EXPECT_EQ(AllowList(text).mismatches({three[0]}).at(0).accepted, 3);
  EXPECT_EQ(AllowList(text).rewritten_for({three[0]}), "task Program.Main.lambda  # Why\r\n");
}

TEST(AllowListTest, OneCallThatIsFoundInTwoWaysIsOneLine) {
  EXPECT_TRUE(AllowList("task Orders.Get\ntask lambda_method")
                  .not_allowed({finding_in("Orders.Get", WaitKind::task, 0),
                                finding_in("Orders.Get", WaitKind::task, 7),
                                finding_in("lambda_method4", WaitKind::task, 0),
                                finding_in("lambda_method9", WaitKind::task, 0)})
                  .empty());
}

TEST(AllowListTest, RefusesALineThatIsNoEntry) {
  for (const char* line :
       {"Orders.Get", "task", "tasks Orders.Get", "task # Orders.Get", "task x2", "task Orders.Get x0"}) {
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
