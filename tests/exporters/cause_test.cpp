#include <gmock/gmock.h>

#include <set>
#include <string>

#include "exporters/scene.hpp"

/// What stacks and named resources add to a verdict.
namespace poolwatch::diagnosis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using enum Verdict;

Site site_at(int line) { return {"handle", "shop.cpp", line}; }

StackGroup convoy(std::string lane, int count, int line, WaitsFor wait) {
  return {.count = count,
          .lane = std::move(lane),
          .site = site_at(line),
          .waits_for = std::move(wait),
          .is_convoy = true};
}

TEST(Cause, ALockNamesItsHolderAndTheHoldersPeerAndEarnsNoThreads) {
  Scene scene;
  scene.stall(9);
  scene.stacks = {.groups = {convoy("GET /report", 9, 30,
                                    {WaitKind::lock, "", "10.0.0.7:443", Place{"GET /ping", site_at(12)}})}};
  scene.run(3s);
  EXPECT_EQ(scene.blamed().site, site_at(30));
  EXPECT_THAT(
      scene.diagnosis().summary,
      HasSubstr(
          "at handle (shop.cpp:30), waiting for a lock held by GET /ping at handle (shop.cpp:12), which "
          "waits for 10.0.0.7:443."));
  EXPECT_THAT(scene.diagnosis().advice,
              ::testing::StartsWith(
                  "Make GET /ping at handle (shop.cpp:12) release the lock before it calls 10.0.0.7:443."));
  EXPECT_EQ(scene.diagnosis().threads_needed, std::nullopt);
}

TEST(Cause, BothOfTwoContendedLocksAreReported) {
  Scene scene;
  scene.stall(9);
  scene.ping().workers.blocked = 5;
  scene.stacks = {.groups = {convoy("GET /report", 9, 30, {WaitKind::lock, "ledger"}),
                             convoy("GET /ping", 5, 40, {WaitKind::lock, "cache"})}};
  scene.run(3s);
  EXPECT_THAT(scene.diagnosis().summary,
              ::testing::ContainsRegex("the lock \"ledger\".*Also 5 in GET /ping .* the lock \"cache\""));
}

TEST(Cause, WorkersThatDriftBetweenTwoLocksChangeNeitherTheBlameNorTheAdvice) {
  for (const bool is_one_lane : {false, true}) {
    Scene scene;
    scene.stall(8);
    const std::string other = is_one_lane ? "GET /report" : "GET /ping";
    std::set<std::string> advice;
    scene.run(40s, [&](int i) {
      const int first = std::abs(i / 10 % 12 - 6);  // Of six waiters, one moves each second.
      scene.report().workers.blocked = is_one_lane ? 8 : first + 1;
      scene.ping().workers.blocked = 8 - scene.report().workers.blocked;
      scene.stacks = {
          .groups = {
              {1, "GET /report", site_at(31), WaitsFor{WaitKind::sleep}},
              {1, other, site_at(41), WaitsFor{WaitKind::sleep}},
              convoy("GET /report", first, 30, {WaitKind::lock, "", "", Place{"GET /report", site_at(31)}}),
              convoy(other, 6 - first, 40, {WaitKind::lock, "", "", Place{other, site_at(41)}})}};
      std::erase_if(scene.stacks->groups, [](const StackGroup& group) { return group.count == 0; });
      if (i > 20) advice.insert(scene.diagnosis().advice);
    });
    EXPECT_THAT(advice, ElementsAre(HasSubstr("shop.cpp:31) release the lock sooner")));
  }
}

/// Eight workers at one site, of which the first `sharing` wait for the same peer or file.
Diagnosis of_eight_workers(WaitKind kind, int sharing) {
  Scene scene;
  scene.stall(8);
  scene.stacks.emplace();
  for (int i = 0; i < 8; ++i) {
    WaitsFor wait{kind};
    (kind == WaitKind::file ? wait.name : wait.peer) = "target:" + std::to_string(i < sharing ? 0 : i);
    scene.stacks->groups.push_back({1, "GET /report", site_at(7), wait});
  }
  scene.run(3s);
  return scene.diagnosis();
}

TEST(Cause, APeerOrAFileIsNamedOnlyIfNearlyAllWaitForIt) {
  const Diagnosis clients = of_eight_workers(WaitKind::socket, 1);
  EXPECT_THAT(clients.summary, HasSubstr("at handle (shop.cpp:7), waiting for 8 different peers."));
  EXPECT_EQ(clients.culprit.value_or(Culprit()).waits_for, WaitsFor{WaitKind::socket});
  EXPECT_THAT(clients.advice, HasSubstr("await these sockets"));
  EXPECT_THAT(of_eight_workers(WaitKind::file, 1).summary, HasSubstr("waiting for a file."));

  const Diagnosis database = of_eight_workers(WaitKind::socket, 7);
  EXPECT_THAT(database.summary, HasSubstr("waiting for target:0."));
  EXPECT_THAT(database.advice, HasSubstr("make that call faster"));
  EXPECT_THAT(of_eight_workers(WaitKind::file, 7).summary, HasSubstr("waiting for the file \"target:0\"."));
}

TEST(Cause, AQueueBehindTheLargestGroupIsWhatIsTold) {
  Scene scene(Growth::at_once);
  scene.report().workers.blocked = 8;
  scene.ping().workers.blocked = 3;
  scene.stacks = {.groups = {{.count = 8,
                              .lane = "GET /report",
                              .site = site_at(50),
                              .waits_for = WaitsFor{WaitKind::socket, "", "db:5432"}},
                             convoy("GET /ping", 3, 20,
                                    {WaitKind::permit, "db", "db:5432", Place{"GET /report", site_at(50)}})}};
  scene.run(3s);
  EXPECT_THAT(scene.diagnosis().summary,
              HasSubstr("waiting for \"db\" held by GET /report at handle (shop.cpp:50)"));
}

TEST(Cause, AResourceThatIsNeverGivenBackIsNamedWithItsTaker) {
  Scene scene;
  scene.stall(6);
  scene.pool.resources = {{.name = "db",
                           .capacity = 4,
                           .in_use = 4,
                           .waiters = 6,
                           .full_for = 12s,
                           .holders = {{.place = {"GET /ping", site_at(9)}, .count = 4}}}};
  scene.run(3s, [&](int) { scene.report().submitted += 10; });
  EXPECT_THAT(
      scene.diagnosis().summary,
      HasSubstr(
          "All 4 of \"db\" are taken, 4 by GET /ping at handle (shop.cpp:9); none has come back for 12 s."));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("give \"db\" back sooner"));
  EXPECT_EQ(scene.diagnosis().threads_needed, std::nullopt);
}

TEST(Cause, AQueueThatFormsLateIsOneAsSoonAsItLasts) {
  Scene scene(Growth::at_once);
  scene.report().workers.blocked = 4;
  scene.stacks = {
      .groups = {{.count = 4, .lane = "GET /report", .site = site_at(50), .waits_for = WaitsFor{}}}};
  scene.run(3s);
  scene.ping().workers.blocked = 1;
  scene.stacks->groups.push_back(
      convoy("GET /ping", 1, 20, {WaitKind::lock, "", "", Place{"GET /report", site_at(50)}}));
  scene.run(300ms);
  EXPECT_EQ(scene.culprit(), "GET /report") << "each capture may have caught another short wait";
  scene.stacks->groups.back().blocked_for = 500ms;
  scene.run(200ms);
  EXPECT_THAT(scene.diagnosis().advice,
              HasSubstr("Make GET /report at handle (shop.cpp:50) release the lock"));
}

TEST(Cause, APoolWithThreadsToSpareStillTellsOfALockThatIsHeldLong) {
  Scene scene;
  scene.report().workers.blocked = 2;
  scene.stacks = {
      .groups = {convoy("GET /report", 2, 30, {WaitKind::lock, "", "", Place{"GET /ping", site_at(12)}})}};
  scene.run(2s);
  EXPECT_THAT(scene.diagnosis().summary + scene.diagnosis().advice, Not(HasSubstr("lock")));
  scene.stacks->groups[0].blocked_for = 2s;
  scene.run(200ms);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy));
  EXPECT_THAT(scene.diagnosis().summary,
              HasSubstr("But 2 have been blocked for up to 2.0 s in GET /report at handle (shop.cpp:30), "
                        "waiting for a lock held by GET /ping"));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("Make GET /ping at handle (shop.cpp:12) release the lock"));
}

TEST(Cause, AHealthyPoolTellsOfAFullResourceOnlyOnceNothingComesBack) {
  Scene scene;
  scene.pool.resources = {{.name = "db", .capacity = 4, .in_use = 4, .waiters = 1, .full_for = 5ms}};
  scene.run(2s);
  EXPECT_THAT(scene.diagnosis().summary + scene.diagnosis().advice, Not(HasSubstr("db")));
  scene.pool.resources[0].full_for = 12s;
  scene.run(200ms);
  EXPECT_THAT(scene.diagnosis().summary,
              HasSubstr("All 4 of \"db\" are taken; none has come back for 12 s."));
  EXPECT_THAT(scene.diagnosis().advice, HasSubstr("give \"db\" back sooner"));
}

TEST(Cause, TheCureIsNotGuessedFromAKernelFunction) {
  Scene scene;
  scene.stall(6);
  scene.report().waits_in = "futex_wait_queue";
  scene.run(3s);
  EXPECT_THAT(scene.diagnosis().advice, Not(::testing::ContainsRegex("task|lock[^i]")));
}

TEST(Stuck, ADeadlockIsFoundThoughNothingQueues) {
  Scene scene;
  scene.report().workers.blocked = scene.ping().workers.blocked = 1;
  scene.stacks = {
      .groups =
          {{.count = 1, .lane = "GET /report", .site = site_at(1), .waits_for = WaitsFor{WaitKind::lock}},
           {.count = 1, .lane = "GET /ping", .site = site_at(2), .waits_for = WaitsFor{WaitKind::lock}}},
      .deadlocks = {{{"GET /report", site_at(1)}, {"GET /ping", site_at(2)}}}};
  scene.run(2s);
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, stuck));
  EXPECT_THAT(
      scene.diagnosis().summary,
      HasSubstr("Deadlock: GET /report at handle (shop.cpp:1) and GET /ping at handle (shop.cpp:2)."));
  EXPECT_EQ(scene.episodes().at(0).diagnosis.verdict, stuck);

  scene.stall(1);
  scene.run(2s);
  EXPECT_EQ(scene.verdict(), starved) << "work that waits comes first";
  EXPECT_EQ(scene.diagnosis().deadlocks.size(), 1);
  EXPECT_EQ(scene.diagnosis().threads_needed, std::nullopt);
}

TEST(Stuck, OneLongWaitIsBlamedAndNotTheManyShortOnes) {
  Scene scene(Growth::at_once);
  scene.report().workers.blocked = 20;
  scene.ping().workers.blocked = 1;
  scene.stacks = {
      .groups = {
          {.count = 20, .lane = "GET /report", .site = site_at(1), .waits_for = WaitsFor{WaitKind::sleep}},
          {.count = 1, .lane = "GET /ping", .site = site_at(2), .waits_for = WaitsFor{WaitKind::socket}}}};
  Duration& blocked_for = scene.stacks->groups[1].blocked_for;
  scene.run(29s, [&](int) { blocked_for += 100ms; });
  EXPECT_EQ(scene.verdict(), compensating);
  scene.run(3s, [&](int) { blocked_for += 100ms; });
  EXPECT_THAT(scene.diagnosis().summary,
              HasSubstr("blocked for 32 s in GET /ping (ping.cpp:7) at handle (shop.cpp:2)"));
  EXPECT_EQ(scene.verdict(), stuck);
}

TEST(Stuck, LongWorkIsSilentUntilItOutlivesItsDeadline) {
  Scene scene;
  scene.report().workers.running = 1;
  scene.run(100s);
  scene.run(2s, [&](int) { scene.report().overdue_for += 100ms; });
  EXPECT_THAT(scene.verdicts, ElementsAre(healthy, stuck));
  EXPECT_THAT(scene.diagnosis().summary, HasSubstr("2.0 s after its deadline, in GET /report"));
}

}  // namespace
}  // namespace poolwatch::diagnosis
