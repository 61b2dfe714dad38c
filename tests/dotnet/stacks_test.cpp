#include <gmock/gmock.h>

#include <algorithm>

#include "budget.hpp"
#include "names.hpp"
#include "recorded.hpp"

namespace poolwatch::dotnet {
namespace {

using namespace std::chrono_literals;

using Seen = std::pair<int, std::optional<WaitKind>>;

Seen workers_at(const Stacks& stacks, const Site& site) {
  const auto group = std::ranges::find(stacks.groups, std::optional(site), &StackGroup::site);
  if (group == stacks.groups.end()) return {};
  return {group->count, group->waits_for ? group->waits_for->kind : std::nullopt};
}

class EachRuntime : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Dotnet, EachRuntime, ::testing::Values("8", "9", "10"));

TEST_P(EachRuntime, FindsTheLineAndTheWaitOfEachRoute) {
  const Stacks stacks = recorded_stacks("patient-" + GetParam());
  const auto at = [&](const std::string& method, const std::string& mark) {
    return workers_at(stacks, marked_site("Routes." + method, "Patient/Routes.cs", mark));
  };
  EXPECT_EQ(at("BlockOnTaskResult", "result"), Seen(11, WaitKind::task));
  EXPECT_EQ(at("BlockOnTaskWait", "wait"), Seen(1, WaitKind::task));
  EXPECT_EQ(at("BlockInSleep", "sleep"), Seen(1, WaitKind::sleep));
  // Before .NET 10 a stack does not show a lock, and there is no assembly here to tell.
  EXPECT_EQ(at("BlockOnLock", "lock"), Seen(2, GetParam() == "10" ? WaitKind::lock : WaitKind::other));
  EXPECT_EQ(at("BlockOnLock", "lock-owner"), Seen(1, WaitKind::sleep));
  EXPECT_EQ(at("BlockOnSemaphore", "semaphore"), Seen(2, WaitKind::permit));
  EXPECT_EQ(at("BlockOnSemaphore", "semaphore-owner"), Seen(1, WaitKind::sleep));
  EXPECT_EQ(at("BlockOnSocketRead", "socket"), Seen(1, WaitKind::socket));
  EXPECT_EQ(at("BlockAfterAwait", "after-await"), Seen(1, WaitKind::task));
  EXPECT_EQ(at("BlockInLambda", "lambda"), Seen(1, WaitKind::sleep));
  EXPECT_EQ(at("SmallHelper", "helper"), Seen(1, WaitKind::sleep));
  EXPECT_EQ(stacks.groups.front().count, 11);
}

TEST_P(EachRuntime, MeasuresThePauseOfACapture) {
  const auto round = round_of(recorded_stream("patient-" + GetParam() + "-stacks"));
  EXPECT_GT(round.pause(), 10us);
  EXPECT_LT(round.pause(), 1s);
}

TEST(DotnetStacks, ReadsControllersLocalFunctionsGenericsAndAnEmbeddedPdb) {
  const Stacks stacks = recorded_stacks("shop-9");
  const auto at = [&](const std::string& function, const std::string& source, const std::string& mark) {
    return workers_at(stacks, marked_site(function, source, mark));
  };
  EXPECT_EQ(at("OrdersController.Get", "Shop/OrdersController.cs", "orders"), Seen(1, WaitKind::task));
  EXPECT_EQ(at("OrdersController.Stock.CountAsync", "Shop/OrdersController.cs", "stock"),
            Seen(1, WaitKind::sleep));
  EXPECT_EQ(at("Ledger.Post", "Shop.Billing/Ledger.cs", "invoices"), Seen(2, WaitKind::lock));
}

TEST(DotnetStacks, DoesNotBlameMiddlewareForAHandlerThatLeftNoFrame) {
  const Stacks stacks = recorded_stacks("shop-9");
  const auto frameless =
      std::ranges::find_if(stacks.groups, [](const auto& group) { return !group.site && group.waits_for; });
  ASSERT_NE(frameless, stacks.groups.end());
  EXPECT_THAT(frameless->frames, ::testing::Contains(::testing::Field(
                                     &Site::function, ::testing::StartsWith("Program.Main.lambda"))));
  EXPECT_EQ(frameless->site, std::nullopt);
  EXPECT_EQ(frameless->waits_for->kind, WaitKind::sleep);
}

TEST(DotnetStacks, ShowsOneFrameForACallOfAnAsyncMethod) {
  const Stacks stacks = recorded_stacks("shop-9");
  for (const auto& group : stacks.groups) {
    EXPECT_LE(
        std::ranges::count_if(
            group.frames, [](const Site& site) { return site.function.starts_with("Program.Main.lambda"); }),
        1);
    EXPECT_EQ(std::ranges::count(group.frames, "AsyncMethodBuilderCore.Start", &Site::function), 0);
  }
}

TEST(DotnetStacks, CallsAThreadInNativeCodeBlockedOnlyIfTheKernelAgrees) {
  const Site native = marked_site("OrdersController.Native", "Shop/OrdersController.cs", "native");
  EXPECT_EQ(workers_at(recorded_stacks("shop-9"), native), Seen(1, WaitKind::other));
  EXPECT_EQ(workers_at(recorded_stacks("shop-9", {.motion = trace::Motion::moving}), native),
            Seen(1, std::nullopt));
}

TEST(DotnetStacks, BlamesTheCallerOfALibraryAndNamesItsFrame) {
  const std::string deps_json =
      R"({"targets": {"net8": {"Billing/1": {"runtime": {"lib/Shop.Billing.dll": {}}}}},
                                    "libraries": {"Billing/1": {"type": "package"}}})";
  for (const StackChoices& choices :
       {StackChoices{.deps_json = deps_json}, StackChoices{.library_code = {{"Shop.Billing."}}},
        StackChoices{.library_code = {{"Ledger.cs"}}}}) {
    const Stacks stacks = recorded_stacks("shop-9", choices);
    const auto waiters = std::ranges::find(stacks.groups, true, &StackGroup::is_convoy);
    ASSERT_NE(waiters, stacks.groups.end());
    EXPECT_EQ(waiters->site->function, "OrdersController.Invoice");
    EXPECT_EQ(waiters->waits_for->library_call,
              marked_site("Ledger.Post", "Shop.Billing/Ledger.cs", "invoices"));
  }
}

TEST(DotnetStacks, GivesNoLineForAMethodWithNoIlMap) {
  EXPECT_EQ(recorded_stacks("patient-9", {.has_il_maps = false}).groups.front().site,
            Site{.function = "Routes.BlockOnTaskResult"});
}

TEST(DotnetStacks, ForgetsAMethodOnceOtherCodeHasTakenItsPlace) {
  trace::CodeMap code;
  code.add(trace::Method{.start = 100, .size = 50, .name = "Unloaded"});
  code.add(trace::Method{.start = 150, .size = 50, .name = "Neighbour"});
  EXPECT_TRUE(code.forget(120, 30));
  EXPECT_EQ(code.method_at(110), nullptr);
  EXPECT_EQ(code.method_at(160)->name, "Neighbour");
}

TEST(DotnetNames, OfAProgramAreFoundInTheCommandLineOfAnySystem) {
  EXPECT_EQ(trace::program_in("/usr/bin/dotnet /srv/shop/Shop.dll --key=secret"), "Shop");
  EXPECT_EQ(trace::program_in(R"("C:\Program Files\Shop\Shop.exe" --key=secret)"), "Shop");
  EXPECT_EQ(trace::program_in("./Shop --key=secret"), "Shop");
}

TEST(DotnetStacks, GivesOnlyTheMethodIfThePdbIsMissingDamagedOrOfAnotherBuild) {
  for (const auto& pdb :
       {std::optional<std::string>(), std::optional(recorded_file("Patient.pdb")->substr(0, 500)),
        recorded_file("Shop.pdb")}) {
    const Stacks stacks = recorded_stacks("patient-8", {.read = [&](const auto&) { return pdb; }});
    EXPECT_EQ(stacks.groups.front().site, Site{.function = "Routes.BlockOnTaskResult"});
  }
}

TEST(DotnetNames, AreThoseThatTheAuthorWrote) {
  const std::array<const char*, 3> cases[]{
      {"Shop.Orders", "Get", "Orders.Get"},
      {"Orders", ".ctor", "Orders..ctor"},
      {"Shop.Orders+Cache", "get_Item", "Orders.Cache.get_Item"},
      {"Shop.Orders+<Get>d__3", "MoveNext", "Orders.Get"},
      {"Shop.Orders+<>c", "<Get>b__3_0", "Orders.Get"},
      {"Shop.Orders+<>c__DisplayClass3_0+<<Get>b__0>d", "MoveNext", "Orders.Get"},
      {"Shop.Orders", "<Get>g__Count|3_0", "Orders.Get.Count"},
      {"Shop.Orders+<<Get>g__Count|3_0>d", "MoveNext", "Orders.Get.Count"},
      {"Program", "<Main>$", "Program.Main"},
      {"Program+<>c+<<<Main>$>b__0_7>d", "MoveNext", "Program.Main.lambda7"},
      {"Program+<>c", "<<Main>$>b__0_12", "Program.Main.lambda12"},
      {"Shop.Ledger`1+<Post>d__2`1[System.__Canon,Shop.A+B]", "MoveNext", "Ledger.Post"},
      {"Lager.Größe", "Zähle", "Größe.Zähle"},
  };
  for (const auto& [type, method, written] : cases) EXPECT_EQ(trace::source_name(type, method), written);
}

TEST(DotnetBudget, KeepsAnyCostToItsShare) {
  for (const auto cost : {1ms, 20ms, 300ms}) {
    live::Budget budget(250, 40ms);
    std::chrono::nanoseconds spent{};
    const trace::Instant start = 24h;
    for (auto now = start; now < start + 1000s; now += 100ms) {
      if (!budget.allows(now)) continue;
      budget.spend(now, cost);
      spent += cost;
    }
    EXPECT_GE(spent, 3900ms);
    EXPECT_LE(spent, 4040ms + cost);
  }
}

}  // namespace
}  // namespace poolwatch::dotnet
