#include <gmock/gmock.h>

#include "imagined_service.hpp"

// What lies behind a verdict, in virtual time: a lock's holder, a deadlock, the collector, a queue or a
// route.
namespace poolwatch::dotnet {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class DotnetCause : public ::testing::Test, public ImaginedService {
 protected:
  static trace::Frames at_lock(const std::string& function, int line) {
    return in_request({runtime("Monitor.Enter"), user(function, line)});
  }
};

TEST_F(DotnetCause, AHolderIsKnownFromEventsAloneAndOtherwiseOnlyProbable) {
  const trace::ThreadId holder = add_threads(1, {runtime("Thread.Sleep"), user("Prices.Read", 50)}, 3s).id;
  const trace::ThreadId waiter = add_threads(3, at_lock("Prices.Read", 48), 2s).id;
  starve(6s);
  EXPECT_THAT(diagnosis().summary, HasSubstr("probable holder is dedicated thread"));

  send(trace::LockWaitBegan{{0xA, holder}}, waiter);
  starve(3s);
  const WaitsFor wait = diagnosis().culprit.value().waits_for.value();
  EXPECT_EQ(wait.holder->site->line, 50);
  EXPECT_EQ(wait.holder_thread, HolderThread(holder, true, WaitKind::sleep, false));
}

TEST_F(DotnetCause, ACycleOfLocksIsADeadlockAndAChainIsNot) {
  const trace::ThreadId first = add_threads(1, at_lock("Bank.Transfer", 10)).id;
  const trace::ThreadId second = add_threads(1, at_lock("Bank.Reconcile", 20)).id;
  add_threads(1, idle());
  send(trace::LockWaitBegan{{0xA, second}}, first);
  run(4s);
  EXPECT_TRUE(diagnosis().deadlocks.empty());
  send(trace::LockWaitBegan{{0xB, first}}, second);
  run(4s);
  EXPECT_EQ(diagnosis().verdict, Verdict::stuck);
  EXPECT_THAT(diagnosis().summary, HasSubstr("Bank.Transfer (Shop.cs:10) and Bank.Reconcile (Shop.cs:20)"));
  EXPECT_THAT(diagnosis().advice, HasSubstr("same order"));
}

TEST_F(DotnetCause, ADeadlockOfDedicatedThreadsStaysInView) {
  const auto first = add_threads(1, {runtime("Monitor.Enter"), user("Bank.Transfer", 10)}).id;
  const auto second = add_threads(1, {runtime("Monitor.Enter"), user("Bank.Reconcile", 20)}).id;
  send(trace::LockWaitBegan{{0xA, second}}, first);
  send(trace::LockWaitBegan{{0xB, first}}, second);
  run(60s);
  EXPECT_EQ(diagnosis().deadlocks.size(), 1U);
}

TEST_F(DotnetCause, TheLastThreadToGetALockMayHaveLetItGo) {
  const trace::ThreadId first = add_threads(1, at_lock("Bank.Transfer", 10)).id;
  const trace::ThreadId second = add_threads(1, at_lock("Bank.Reconcile", 20)).id;
  send(trace::LockWaitBegan{{0xA, 7}}, first);
  send(trace::LockWaitBegan{{0xA, 7}}, second);
  send(trace::LockWaitEnded{}, second);
  send(trace::LockWaitBegan{{0xB, first}}, second);
  run(4s);
  EXPECT_TRUE(diagnosis().deadlocks.empty());
}

TEST_F(DotnetCause, CallsThatMayShareAConnectionAreNoQueue) {
  const auto waiters_with = [&](std::initializer_list<trace::QueueFigure> figures) {
    send(trace::SocketsRead{.outgoing = {{443, 2}}});
    for (const auto figure : figures)
      send(trace::QueueRead{trace::QueueKind::http_client, "shop", 443, figure, 50});
    send(trace::MetersTicked{});
    return observe().resources.at(0).waiters;
  };
  using enum trace::QueueFigure;
  EXPECT_EQ(waiters_with({in_use}), 48);
  EXPECT_EQ(waiters_with({in_use, multiplexed_connections}), 0);
  EXPECT_EQ(waiters_with({encrypted_calls}), 0);
  EXPECT_EQ(waiters_with({encrypted_calls, http1_connections}), 48);
}

TEST_F(DotnetCause, OnlyLongPausesOfTheCollectorCount) {
  const auto pause_each_second = [&](trace::PauseEnded pause) {
    for (int second = 0; second < 6; ++second) {
      send(pause);
      run(1s);
    }
    return diagnosis().verdict;
  };
  EXPECT_EQ(pause_each_second({.is_for_gc = false, .length = 900ms}), Verdict::healthy);
  EXPECT_EQ(pause_each_second({.is_for_gc = true, .length = 150ms}), Verdict::healthy);
  EXPECT_EQ(pause_each_second({.is_for_gc = true, .length = 900ms}), Verdict::gc_paused);
  EXPECT_THAT(diagnosis().summary, HasSubstr("for 900 ms at once"));
  EXPECT_EQ(pause_each_second({.is_for_gc = true, .length = 600ms}), Verdict::gc_paused);
  EXPECT_THAT(episodes().at(0).diagnosis.summary, HasSubstr("for 900 ms at once"));
}

TEST_F(DotnetCause, ARouteWhoseEndsAreNotCountedIsNoPile) {
  for (int tick = 1; tick <= 3; ++tick) {
    run(1s);
    send(trace::RouteMatched{"/fast", tick * 500L});
    send(trace::RouteMatched{"/slow", tick * 40L});
    send(trace::RequestsActive{tick * 40L + 1});
    send(trace::HistogramsExhausted{});
    send(trace::MetersTicked{});
  }
  run(1s);
  EXPECT_EQ(diagnosis().verdict, Verdict::healthy);
  EXPECT_THAT(diagnosis().summary, HasSubstr("120 requests are under way in /slow"));
}

TEST_F(DotnetCause, AnInlinedHandlerIsNamedByItsTemplateAndNeverByAPath) {
  const trace::Frame generated{.site = {"lambda_method4"}, .author = trace::Author::generated};
  const trace::ThreadId thread = add_threads(3, in_request({runtime("Thread.Sleep"), generated})).id;
  send(trace::RequestBegan{"/reset/s3cret"}, thread);
  starve(6s);
  EXPECT_THAT(diagnosis().summary, Not(HasSubstr("s3cret")));
  for (const char* route : {"/{page}/{part}", "/reset/{token}", "/reset"})
    send(trace::RouteMatched{route, 1});
  starve(3s);
  EXPECT_EQ(diagnosis().culprit->lane, "/reset/{token}");
}

TEST_F(DotnetCause, ARequestFromBeforeAGapNamesNoRoute) {
  const trace::Frame generated{.site = {"lambda_method4"}, .author = trace::Author::generated};
  send(trace::RequestBegan{"/fast"}, add_threads(3, in_request({runtime("Thread.Sleep"), generated})).id);
  send(trace::EventsLost{trace::Stream::requests});
  send(trace::RouteMatched{"/fast", 1});
  starve(6s);
  EXPECT_THAT(diagnosis().summary, Not(HasSubstr("/fast")));
}

}  // namespace
}  // namespace poolwatch::dotnet
