#include "relief/policy.hpp"

#include <gtest/gtest.h>

namespace poolwatch::dotnet::relief {
namespace {

using namespace std::chrono_literals;

constexpr int no_maximum = 32767;

StackGroup waiting(int count, WaitKind kind) {
  return {.count = count, .site = Site{"Get", "Shop.cs", 15}, .waits_for = WaitsFor{.kind = kind}};
}

Snapshot judged(Verdict verdict, WaitKind kind = WaitKind::sleep) {
  Snapshot snapshot{.pool = Observation()};
  snapshot.findings.diagnosis = {
      .verdict = verdict, .culprit = Culprit{.waits_for = WaitsFor{.kind = kind}}, .threads_needed = 100};
  return snapshot;
}

TEST(ReliefCap, IsWhatWasAskedForWhereThereIsRoom) {
  const Rooms ample{{{1'000'000, "pids"}}};
  EXPECT_EQ(choose_cap(ample, 10, no_maximum, std::nullopt).threads, usual_cap);
  EXPECT_EQ(choose_cap(ample, 10, no_maximum, 9000).threads, 9000);
  EXPECT_EQ(choose_cap(ample, 10, no_maximum, 9000).limit, "");
  EXPECT_EQ(choose_cap(ample, 10, 64, 9000).threads, 64);
}

TEST(ReliefCap, IsHalfOfTheTightestLimitAndDoesNotCreep) {
  for (int workers = 0; workers <= 400; workers += 50) {
    const Cap cap = choose_cap({{{5000, "memory"}, {400 - workers, "pids"}}}, workers, no_maximum, 9000);
    EXPECT_EQ(cap.threads, 200);
    EXPECT_EQ(cap.limit, "pids");
  }
  EXPECT_EQ(choose_cap({{{-50, "memory"}}}, 10, no_maximum, std::nullopt).threads, 0);
}

TEST(ReliefCap, IsLowWhereLimitsAreHiddenUnlessTheOperatorKnowsBetter) {
  const Rooms hidden{.has_hidden_limits = true};
  EXPECT_EQ(choose_cap(hidden, 10, no_maximum, std::nullopt).threads, cap_for_hidden_limits);
  EXPECT_EQ(choose_cap(hidden, 10, no_maximum, 2000).threads, 2000);
}

TEST(ReliefObjection, IsRaisedWhenWorkersQueueForOneThing) {
  EXPECT_TRUE(find_objection(Stacks{{waiting(1, WaitKind::lock), waiting(1, WaitKind::sleep)}}));
  EXPECT_TRUE(find_objection(Stacks{{waiting(30, WaitKind::permit), waiting(5, WaitKind::socket)}}));
  for (const WaitDetail detail :
       {WaitDetail::connection_pool, WaitDetail::standard_output, WaitDetail::parallel_loop}) {
    StackGroup group = waiting(30, WaitKind::other);
    group.waits_for = WaitsFor{.detail = detail};
    EXPECT_TRUE(find_objection(Stacks{{group}}));
  }
}

TEST(ReliefObjection, IsNotRaisedByAFewLocksListenersOrOtherThreads) {
  EXPECT_FALSE(find_objection(Stacks()));
  EXPECT_FALSE(find_objection(Stacks{{waiting(30, WaitKind::task), waiting(5, WaitKind::lock)}}));
  StackGroup listeners = waiting(30, WaitKind::permit);
  listeners.work = Work::listener;
  StackGroup dedicated = waiting(30, WaitKind::lock);
  dedicated.is_dedicated = true;
  EXPECT_FALSE(find_objection(Stacks{{listeners, dedicated, waiting(2, WaitKind::sleep)}}));
}

TEST(AutomaticRelief, BeginsOnlyWhenStarvedAndThreadsWouldHelp) {
  for (const Verdict verdict : all_verdicts)
    EXPECT_EQ(calls_for_relief(judged(verdict)), verdict == Verdict::starved);
  EXPECT_FALSE(calls_for_relief(judged(Verdict::starved, WaitKind::lock)));

  const auto calls_after = [](auto change) {
    Snapshot snapshot = judged(Verdict::starved);
    change(snapshot);
    return calls_for_relief(snapshot);
  };
  EXPECT_FALSE(calls_after([](Snapshot& now) { now.findings.diagnosis.threads_needed.reset(); }));
  EXPECT_FALSE(calls_after([](Snapshot& now) { now.findings.diagnosis.culprit.reset(); }));
  EXPECT_FALSE(calls_after([](Snapshot& now) { now.pool = Observation{.relief = Relief()}; }));
  EXPECT_FALSE(calls_after([](Snapshot& now) { now.pool.reset(); }));
}

TEST(AutomaticRelief, LastsWhileThreadsAreNeededAndThroughAShortCalm) {
  NeedTracker need;
  EXPECT_TRUE(need.is_still_needed(0s, judged(Verdict::starved), 2, 2));
  EXPECT_TRUE(need.is_still_needed(100s, judged(Verdict::compensating), 4, 2));
  EXPECT_TRUE(need.is_still_needed(200s, judged(Verdict::healthy), 50, 2));
  EXPECT_TRUE(need.is_still_needed(219s, judged(Verdict::healthy), 1, 2));
  EXPECT_FALSE(need.is_still_needed(220s, judged(Verdict::compensating), 1, 2));
}

TEST(AutomaticRelief, IsNotKeptByIdleListeners) {
  StackGroup listeners = waiting(8, WaitKind::other);
  listeners.work = Work::listener;
  Snapshot with_stacks = judged(Verdict::healthy);
  with_stacks.pool->own_stacks = OwnStacks{std::make_shared<Stacks>(Stacks{.groups = {listeners}})};
  NeedTracker need;
  EXPECT_TRUE(need.is_still_needed(0s, with_stacks, 9, 2));
  EXPECT_TRUE(need.is_still_needed(100s, with_stacks, 50, 2));
  EXPECT_FALSE(need.is_still_needed(120s, judged(Verdict::healthy), 9, 2));
}

TEST(AutomaticRelief, EndsOnceThreadsNoLongerHelp) {
  for (const Snapshot& later : {judged(Verdict::starved, WaitKind::lock), judged(Verdict::cpu_saturated)}) {
    NeedTracker need;
    EXPECT_TRUE(need.is_still_needed(0s, judged(Verdict::starved), 50, 2));
    EXPECT_FALSE(need.is_still_needed(20s, later, 50, 2));
  }
}

}  // namespace
}  // namespace poolwatch::dotnet::relief
