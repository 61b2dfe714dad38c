#include <gmock/gmock.h>

#include "imagined_service.hpp"

// Whole incidents in virtual time, with the cases that are hard to bring about in a real process.
namespace poolwatch::dotnet {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using trace::GoalReason;

class DotnetVerdict : public ::testing::Test, public ImaginedService {
 protected:
  static trace::Frames sleeping(const std::string& function, int line) {
    return in_request({runtime("Thread.Sleep"), user(function, line)});
  }
  static trace::Frames listening() {
    trace::Frame loop = user("Consumer.Run", 70);
    loop.is_in_endless_loop = true;
    return in_item({runtime("SemaphoreSlim.Wait"), loop});
  }
  std::string culprit() const { return diagnosis().culprit.value().site.value().function; }
};

TEST_F(DotnetVerdict, AListenerIsNeverStuckAndIsNotBlamedForTheNextIncident) {
  add_threads(5, listening(), 1h);
  add_threads(1, idle());
  send(trace::ThreadsRead{.has_old_worker = true});
  run(60s);
  EXPECT_EQ(diagnosis().verdict, Verdict::healthy);
  EXPECT_TRUE(episodes().empty());

  add_threads(2, sleeping("Orders.Get", 15));
  starve(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::starved);
  EXPECT_EQ(culprit(), "Orders.Get");
  EXPECT_EQ(episodes().back().diagnosis.culprit->site->function, "Orders.Get");
}

TEST_F(DotnetVerdict, ListenersAloneThatStarveThePoolAreGivenThreadsOfTheirOwn) {
  add_threads(3, listening());
  starve(6s);
  EXPECT_EQ(culprit(), "Consumer.Run");
  EXPECT_THAT(diagnosis().advice, HasSubstr("threads of their own"));
}

TEST_F(DotnetVerdict, ARequestThatDoesNotMoveIsStuckAlsoAfterAnAwait) {
  trace::Frame continuation = user("Orders.Load", 30);
  continuation.is_async = true;
  add_threads(1, in_item({runtime("Thread.Sleep"), continuation}), 40s);
  send(trace::ThreadsRead{.has_old_worker = true});
  run(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::stuck);
  EXPECT_EQ(culprit(), "Orders.Load");
}

TEST_F(DotnetVerdict, AHostThatRunsOnAWorkerAfterAnAwaitIsNoRequest) {
  const trace::Frame run_host{.site = {"WebApplication.Run"}, .author = trace::Author::web_framework};
  add_threads(1, in_item({runtime("Task.InternalWait"), run_host, user("Program.Main", 30)}), 1h);
  add_threads(1, idle());
  send(trace::ThreadsRead{.has_old_worker = true});
  run(40s);
  EXPECT_TRUE(episodes().empty());
}

TEST_F(DotnetVerdict, ARequestThatTakesFromAQueueOnceIsNoListener) {
  add_threads(1, in_request({runtime("BlockingCollection.Take"), user("Pool.Rent", 12)}), 40s);
  send(trace::ThreadsRead{.has_old_worker = true});
  run(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::stuck);
}

TEST_F(DotnetVerdict, ACommandWithTheNameOfAHostedServicesMethodIsNoListener) {
  trace::Frame command = user("PlaceOrder.ExecuteAsync", 30);
  command.is_async = true;
  add_threads(1, in_item({runtime("Task.InternalWait"), command}), 40s);
  send(trace::ThreadsRead{.has_old_worker = true});
  run(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::stuck);
}

TEST_F(DotnetVerdict, AHangStaysStuckWhenAnItemIsCountedOnItsWayToAWorker) {
  add_threads(1, sleeping("Orders.Get", 15), 40s);
  add_threads(2, idle());
  completed_per_second = 0;
  send(trace::ThreadsRead{.has_old_worker = true});
  run(6s);
  for (const int count : {1, 0, 0, 0, 0}) {
    queued = count;
    run(1s);
    EXPECT_EQ(diagnosis().verdict, Verdict::stuck);
  }
}

TEST_F(DotnetVerdict, ALoneComputationIsNamedBesideTimersButNotAmongManyShortItems) {
  add_threads(1, in_request({user("Rules.Match", 41)})).motion = trace::Motion::moving;
  add_threads(2, idle());
  busy_processors = 1;
  completed_per_second = 500;
  run(8s);
  EXPECT_EQ(captures, 0);
  completed_per_second = 25;
  run(6s);
  EXPECT_THAT(diagnosis().summary, HasSubstr("1 worker computes in Rules.Match"));
}

TEST_F(DotnetVerdict, TheLineOfAnInlinedHandlerNeedsNoFurtherCapture) {
  const trace::Frame generated{.site = {"lambda_method1"}, .author = trace::Author::generated};
  const trace::ThreadId worker = add_threads(3, in_request({runtime("Thread.Sleep"), generated})).id;
  send(trace::RouteMatched{"/reset/{token}", 1});
  send(trace::RequestBegan{"/reset/1"}, worker);
  starve(6s);
  can_be_sampled = false;
  send(trace::HandlerFound{"/reset/{token}", "Thread.Sleep", {"Accounts.Reset", "Shop.cs", 9}});
  starve(1s);
  EXPECT_EQ(culprit(), "Accounts.Reset");
}

TEST_F(DotnetVerdict, ThreadsThatOnlyHaveAWorkersNameAreNotCounted) {
  add_threads(3, sleeping("Orders.Get", 15));
  for (int i = 0; i < 30; ++i)
    add_threads(1, {runtime("Thread.Sleep"), user("Leak.Run", 9)}, 1h).has_worker_name = true;
  starve(6s);
  EXPECT_THAT(diagnosis().summary, HasSubstr("3 of 3 workers are blocked, 3 in Orders.Get"));
}

TEST_F(DotnetVerdict, TheCountsOfASentenceAreOfOneCapture) {
  add_threads(8, sleeping("Orders.Get", 15));
  workers = 7;
  starve(6s);
  EXPECT_THAT(diagnosis().summary, HasSubstr("8 of 8 workers are blocked, 8 in"));
}

TEST_F(DotnetVerdict, OldStacksAreNotBlamedForANewIncident) {
  add_threads(3, sleeping("First.Get", 15));
  starve(6s);
  can_be_sampled = false;
  queued = 0;
  run(2s);
  EXPECT_EQ(observe().own_stacks->latest, nullptr);
  starve(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::starved);
  EXPECT_EQ(diagnosis().culprit, std::nullopt);
}

TEST_F(DotnetVerdict, ASecondCauseIsNamedFromAQuarterOfTheWorkers) {
  add_threads(9, sleeping("Orders.Get", 15));
  add_threads(2, sleeping("Stock.Get", 40));
  starve(6s);
  EXPECT_THAT(diagnosis().summary, Not(HasSubstr("Stock.Get")));
  add_threads(1, sleeping("Stock.Get", 40));
  workers = 12;
  starve(3s);
  EXPECT_THAT(diagnosis().summary,
              HasSubstr(". Also 3 in Stock.Get (Shop.cs:40), sleeping. 80 items queued, CPU"));
}

TEST_F(DotnetVerdict, LostCountersBeginTheTotalAgain) {
  run(5s);
  const std::uint64_t before = observe().incarnation;
  send(trace::EventsLost{trace::Stream::runtime});
  EXPECT_EQ(observe().completed, 400U);
  send(trace::EventsLost{trace::Stream::counters});
  run(2s);
  EXPECT_NE(observe().incarnation, before);
  EXPECT_EQ(observe().completed, 100U);
}

TEST_F(DotnetVerdict, WithNoCountersStacksTellStarvation) {
  add_threads(3, sleeping("Orders.Get", 15));
  run(2s);
  sends_counters = false;
  run(10s);
  EXPECT_EQ(observe().queued, std::nullopt);
  EXPECT_EQ(diagnosis().verdict, Verdict::starved);
}

TEST_F(DotnetVerdict, WithNoCountersOneStarvationThatTheRuntimeEndedIsNoIncident) {
  sends_counters = false;
  add_threads(2, listening());
  add_threads(1, idle());
  capture();
  send(trace::GoalChanged{3, GoalReason::starvation});
  run(6s);
  EXPECT_TRUE(episodes().empty());
}

TEST_F(DotnetVerdict, WithNeitherCountersNorStacksNothingIsCalledHealthy) {
  sends_counters = can_be_sampled = false;
  run(6s);
  EXPECT_EQ(diagnosis().verdict, Verdict::unknown);
}

TEST_F(DotnetVerdict, AMaximumIsInferredOnlyWhileThePoolFailsToGrow) {
  add_threads(16, sleeping("Orders.Get", 15));
  queued = 50;
  completed_per_second = 0;
  for (workers = 6; workers < 16; ++workers) {
    send(trace::GoalChanged{workers, GoalReason::starvation});
    run(1s);
    ASSERT_EQ(observe().max_threads, std::nullopt);
  }
  run(5s);
  EXPECT_EQ(diagnosis().verdict, Verdict::at_max_threads);
  EXPECT_THAT(diagnosis().summary, HasSubstr("a maximum of 16 is inferred"));
  send(trace::GoalChanged{17, GoalReason::starvation});
  EXPECT_EQ(observe().max_threads, std::nullopt);
}

TEST_F(DotnetVerdict, AMaximumIsSuggestedOnlyWhileThePoolDoesNotGrow) {
  add_threads(3, sleeping("Orders.Get", 15));
  starve(1s);
  send(trace::SocketsRead{.clients = 80});
  starve(10s);
  EXPECT_THAT(diagnosis().advice, HasSubstr("SetMaxThreads"));
  ++workers;
  starve(2s);
  EXPECT_THAT(diagnosis().advice, HasSubstr("ForceMinWorkerThreads"));
  EXPECT_THAT(diagnosis().advice, Not(HasSubstr("SetMaxThreads")));
}

TEST_F(DotnetVerdict, AHangThatNobodyIsSeenToAwaitIsNamedButRaisesNoAlarm) {
  add_threads(1, in_item({runtime("Task.InternalWait"), user("Legacy.Fetch", 9)}), 40s);
  add_threads(2, idle());
  run(5s);
  capture();
  run(1s);
  EXPECT_EQ(diagnosis().verdict, Verdict::healthy);
  EXPECT_THAT(diagnosis().summary, HasSubstr("blocked for up to 40 s in Legacy.Fetch (Shop.cs:9)"));
  EXPECT_THAT(diagnosis().advice, HasSubstr("give it a time limit"));
}

TEST_F(DotnetVerdict, ATaskThatTheFrameworkWaitsForIsNotBlamedOnResult) {
  const trace::Frame reads{.site = {"HttpRequestStream.Read"}, .author = trace::Author::web_framework};
  add_threads(3, in_request({runtime("Task.InternalWait"), reads, user("Orders.Post", 15)}));
  starve(5s);
  EXPECT_THAT(diagnosis().advice, HasSubstr("The wait is inside HttpRequestStream.Read"));
  EXPECT_THAT(diagnosis().advice, Not(HasSubstr(".Result")));
}

TEST_F(DotnetVerdict, AnEpisodesWorstMomentHasTheLongestQueue) {
  add_threads(3, sleeping("Orders.Get", 15));
  queued = 30;
  completed_per_second = 1;
  run(20s);
  queued = 240;
  completed_per_second = 20;
  run(5s);
  EXPECT_THAT(episodes().at(0).diagnosis.summary, HasSubstr("240 items queued"));
}

TEST_F(DotnetVerdict, AnEpisodeAlsoNamesALineThatLedForMuchOfIt) {
  add_threads(3, sleeping("Orders.Get", 15));
  queued = 30;
  completed_per_second = 1;
  run(20s);
  EXPECT_THAT(episodes().at(0).diagnosis.summary, Not(HasSubstr("most were blocked")));
  threads.clear();
  add_threads(3, sleeping("Stock.Count", 40));
  queued = 90;
  run(20s);
  const Diagnosis whole = episodes().at(0).diagnosis;
  EXPECT_EQ(whole.culprit->site->function, "Stock.Count");
  EXPECT_THAT(whole.summary, HasSubstr("of it, most were blocked in Orders.Get (Shop.cs:15)."));
}

TEST_F(DotnetVerdict, AConsumerAfterAnAwaitIsAListenerThoughItsLoopIsNotSeen) {
  trace::Frame start = user("Feed.RunAsync", 5);
  start.is_async = true;
  trace::Frame without_il = user("Pump.Run", 9);
  without_il.is_in_endless_loop.reset();
  for (const trace::Frame& loop : {without_il, runtime("BlockingCollection.GetConsumingEnumerable")})
    add_threads(1, in_item({runtime("Monitor.Wait"), runtime("BlockingCollection.Take"), loop, start}), 40s);
  capture();
  EXPECT_THAT(analysis.last_stacks()->groups,
              ::testing::Each(::testing::Field(&StackGroup::work, Work::listener)));
  EXPECT_EQ(analysis.last_stacks()->groups.size(), 2U);
}

TEST_F(DotnetVerdict, NoMaximumIsInferredWhileWorkersCompute) {
  // The runtime then waits a second for each worker before it adds another.
  queued = 50;
  completed_per_second = 0;
  busy_processors = 2;
  run(10s);
  EXPECT_EQ(observe().max_threads, std::nullopt);
}

}  // namespace
}  // namespace poolwatch::dotnet
