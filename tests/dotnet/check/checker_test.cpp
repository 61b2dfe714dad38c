#include "check/checker.hpp"

#include <gmock/gmock.h>

#include <map>

namespace poolwatch::dotnet::check {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Functions as "Type.Method", innermost first. Those of "Shop" and "Specs" are the user's.
using Functions = std::vector<std::string>;

Functions on_worker(Functions functions) {
  functions.insert(functions.end(), {"ThreadPoolWorkQueue.Dispatch", "Thread.Start"});
  return functions;
}

const Functions idle{"LowLevelLifoSemaphore.Wait", "PortableThreadPool+WorkerThread.WorkerThreadStart"};
const Functions sleeping = on_worker({"Thread.Sleep", "Shop.Get"});
const Functions waiting_for_task =
    on_worker({"Monitor.Wait", "Task.SpinThenBlockingWait", "Task.GetResultCore", "Shop.Get"});
const Functions locking = on_worker({"Monitor.Enter", "Shop.Count"});
const Functions computing = on_worker({"Shop.Compute"});
const Functions reading =
    on_worker({"Interop+Sys.PRead", "RandomAccess.Read", "File.ReadAllText", "Shop.Load"});

/// A process with threads 1 and 2, as the events that it would send.
class CheckerTest : public ::testing::Test {
 protected:
  std::shared_ptr<const trace::RawStack> stack_of(const Functions& functions) {
    trace::RawStack stack;
    for (const std::string& function : functions) {
      if (stack.is_cut()) break;
      const std::uint64_t start = starts.try_emplace(function, 0x100 * (starts.size() + 1)).first->second;
      stack.addresses.push_back(start + 1);
      stack.hash = stack.hash * 1'000'003 + start;
    }
    return std::make_shared<const trace::RawStack>(std::move(stack));
  }

  void send(trace::ThreadId thread, trace::Happening what, const Functions& functions = {}) {
    checker.add({now, thread, std::move(what), stack_of(functions)});
  }

  /// With a sample each millisecond.
  void pass(Duration time, const Functions& first, const Functions& second = idle) {
    for (const trace::Instant end = now + time; now < end;) {
      now += 1ms;
      send(1, trace::Sampled{}, first);
      send(2, trace::Sampled{}, second);
      send(0, trace::DelaysRead{now, delays});
      send(0, trace::OrderMark{});
    }
  }

  void wait_for_lock(Duration time, const Functions& waiter, const Functions& holder) {
    send(1, trace::LockWaitBegan{{.lock = 1, .owner = 2}}, waiter);
    pass(time, waiter, holder);
    send(1, trace::LockWaitEnded{});
  }

  void wait_in_too_many_stacks() {
    trace::RawStack stack = *stack_of(waiting_for_task);
    for (stack.hash = 0; stack.hash <= Checker::most_stacks; ++stack.hash) {
      now += 1ms;
      checker.add({now, 1, trace::WaitBegan{}, std::make_shared<const trace::RawStack>(stack)});
      checker.add({now, 1, trace::WaitEnded{}});
      checker.add({now, 0, trace::OrderMark{}});
    }
  }

  void name_all() {
    trace::CodeMap& code = checker.change_code();
    code.add(trace::Module{1, "System.Private.CoreLib.dll"});
    code.add(trace::Module{2, "Shop.dll"});
    code.add(trace::Module{3, "Shop.Tests.dll"});
    for (const auto& [function, start] : starts) {
      const std::size_t dot = function.find('.');
      const std::string type = function.substr(0, dot);
      std::uint64_t module = type == "Shop" ? 2 : 1;
      if (type == "Specs") module = 3;
      code.add(trace::Method{
          .start = start, .size = 8, .module = module, .type = type, .name = function.substr(dot + 1)});
    }
  }

  Checker::Result result() {
    pass(3ms, idle);
    name_all();
    return checker.finish();
  }

  /// As "sleep Shop.Get 2".
  std::vector<std::string> found() {
    std::vector<std::string> lines;
    for (const Finding& one : result().findings)
      lines.push_back(std::string(to_string(one.kind())) + ' ' + one.site.function + ' ' +
                      std::to_string(one.count));
    return lines;
  }

  void SetUp() override { pass(3ms, idle); }

  static std::optional<std::string> no_file(const trace::Module& /*module*/) { return std::nullopt; }

  trace::Instant now = 100s;
  std::map<std::string, std::uint64_t> starts;
  std::map<trace::ThreadId, Duration> delays;
  Checker checker{trace::Symbols({no_file, no_file}, trace::Authors(), {}), TestCode()};
};

TEST_F(CheckerTest, GroupsByLineWorstFirst) {
  pass(10ms, sleeping);
  pass(2ms, idle);
  pass(10ms, sleeping, sleeping);
  pass(50ms, on_worker({"Interop+Sys.Receive", "Socket.Receive", "Shop.Ask", "Shop.Report"}));
  const std::vector<Finding> findings = result().findings;
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].kind(), WaitKind::socket);
  EXPECT_EQ(findings[0].callers.at(0).site.function, "Shop.Report");
  EXPECT_EQ(findings[1].count, 3);
  EXPECT_EQ(findings[1].blocked, 30ms);
}

TEST_F(CheckerTest, OneSampleIsEnoughForASleepWhenTheSamplerIsSlow) {
  now += 8ms;
  pass(1ms, sleeping);
  EXPECT_THAT(found(), ElementsAre("sleep Shop.Get 1"));
}

TEST_F(CheckerTest, AWaitThatEventsAndSamplesShowCountsOnceWithTheLengthOfItsEvents) {
  pass(6ms, waiting_for_task);
  send(1, trace::WaitBegan{}, waiting_for_task);
  send(1, trace::LockWaitBegan{}, waiting_for_task);
  send(1, trace::LockWaitEnded{});
  pass(20ms, waiting_for_task);
  send(1, trace::WaitEnded{});
  pass(6ms, waiting_for_task);
  const std::vector<Finding> findings = result().findings;
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].count, 1);
  EXPECT_EQ(findings[0].blocked, 20ms);
}

TEST_F(CheckerTest, ABriefWaitCountsOnlyForATask) {
  for (const Functions& wait :
       {waiting_for_task, on_worker({"Monitor.Wait", "SemaphoreSlim.Wait", "Shop.Put"})}) {
    send(1, trace::WaitBegan{}, wait);
    now += 100us;
    send(1, trace::WaitEnded{});
  }
  EXPECT_THAT(found(), ElementsAre("task Shop.Get 1"));
}

TEST_F(CheckerTest, AWaitThatIsSpentYieldingIsFoundAndCountsOnce) {
  for (const char* leaf : {"Thread.Yield", "Thread.Sleep", "Thread.Yield"})
    pass(10ms, on_worker({leaf, "SpinWait.SpinOnceCore", "Task.SpinThenBlockingWait", "Shop.Get"}));
  EXPECT_THAT(found(), ElementsAre("task Shop.Get 1"));
}

TEST_F(CheckerTest, ACompilationWithNoEndHidesNothing) {
  send(1, trace::CompilationBegan{});
  pass(10ms, sleeping);
  EXPECT_THAT(found(), ElementsAre("sleep Shop.Get 1"));
}

TEST_F(CheckerTest, ACompilationRightAfterAWaitDoesNotHideIt) {
  pass(20ms, sleeping);
  send(1, trace::CompilationBegan{});
  send(1, trace::Method{.is_new = true});
  EXPECT_THAT(found(), ElementsAre("sleep Shop.Get 1"));
}

TEST_F(CheckerTest, AWaitThatContendsForItsOwnLockAsItEndsIsFound) {
  pass(20ms, waiting_for_task);
  wait_for_lock(1ms, waiting_for_task, computing);
  EXPECT_THAT(found(), ElementsAre("task Shop.Get 1"));
}

const Functions printing = on_worker({"Interop+Sys.Write", "ConsolePal.Write", "Shop.Print"});

TEST_F(CheckerTest, AConsoleWhoseReaderIsLateIsNoFinding) {
  pass(40ms, printing);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, AConsoleThatStaysFullIsFound) {
  pass(300ms, printing);
  EXPECT_THAT(found(), ElementsAre("file Shop.Print 1"));
}

TEST_F(CheckerTest, ShortWritesToTheConsoleDoNotHideALongOne) {
  for (const Duration time : {20ms, 300ms, 20ms}) {
    pass(time, printing);
    pass(3ms, idle);
  }
  EXPECT_THAT(found(), ElementsAre("file Shop.Print 1"));
}

TEST_F(CheckerTest, TheTimeOfACompilationIsNoWait) {
  send(1, trace::CompilationBegan{});
  pass(20ms, sleeping);
  send(1, trace::Method{.is_new = true});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, AWaitThatNeverEndsIsFound) {
  send(1, trace::WaitBegan{}, waiting_for_task);
  pass(20ms, waiting_for_task);
  name_all();
  EXPECT_EQ(checker.finish().findings.at(0).blocked, 20ms);
}

TEST_F(CheckerTest, IsSilentAboutWhatIsNotTheUsersBlockingCall) {
  for (const Functions& functions : std::vector<Functions>{
           computing,
           {"Thread.Sleep", "Shop.Poll", "Thread.Start"},
           on_worker({"Thread.Sleep", "Specs.Test"}),
           on_worker({"Thread.Sleep", "Specs.Fake", "Shop.Get", "Specs.Test"}),
           on_worker({"Thread.Sleep", "Heartbeat.Run"}),
           on_worker({"Thread.Sleep", "SpinWait.SpinOnce", "ConcurrentQueue.TryDequeue", "Shop.Get"}),
           on_worker({"Thread.Join", "Heartbeat.Dispose", "Shop.Main"}),
           on_worker({"Monitor.Wait", "Task.InternalWait", "WebApplication.Run", "Shop.Main"}),
           on_worker({"Monitor.Wait", "Task.InternalWait", "TaskReplicator.Run", "Parallel.For", "Shop.Sum"}),
           on_worker({"SemaphoreSlim.WaitAsync", "Shop.Get"}),
           on_worker({"SemaphoreSlim.Wait", "Shop.Get"}),
           on_worker({"Interop+Sys.Receive", "Socket.ReceiveAsync", "Shop.Get"}),
           on_worker({"Interop+Sys.Open", "File.Open", "TimeZoneInfo.GetLocal", "Shop.Get"}),
           on_worker({"File.ReadAllText", "Shop.Get"})}) {
    pass(50ms, functions);
  }
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, ACutStackIsAWorkersOnlyIfItsThreadIs) {
  Functions deep(150, "Shop.Walk");
  deep.front() = "Thread.Sleep";
  pass(2ms, idle, {"Shop.Poll", "Thread.Start"});
  pass(10ms, deep, deep);
  EXPECT_THAT(found(), ElementsAre("sleep Shop.Walk 1"));
}

TEST_F(CheckerTest, FindsAFileAndALockFrom10Milliseconds) {
  pass(10ms, reading);
  wait_for_lock(11ms, locking, computing);
  EXPECT_THAT(found(), ElementsAre("lock Shop.Count 1", "file Shop.Load 1"));
}

TEST_F(CheckerTest, IsSilentAboutShortLockWaitsAndTheFrameworksLocks) {
  wait_for_lock(6ms, locking, computing);
  wait_for_lock(50ms, on_worker({"Monitor.Enter", "Lazy.CreateValue", "Shop.Get"}), computing);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, WaitingForAProcessorIsNoWaitForAFile) {
  pass(20ms, reading);
  delays[1] += 35ms;
  pass(20ms, reading);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, APauseOfTheRuntimeIsNoWaitForAFile) {
  pass(1ms, reading);
  now += 200ms;
  pass(1ms, reading);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, ALockWhoseHolderLacksAProcessorIsNotHeldLong) {
  send(1, trace::LockWaitBegan{{.lock = 1, .owner = 2}}, locking);
  delays[2] += 38ms;
  pass(40ms, locking, computing);
  send(1, trace::LockWaitEnded{});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, ALockWhoseHolderSleepsIsHeldLongOnAnyMachine) {
  send(1, trace::LockWaitBegan{{.lock = 1, .owner = 2}}, locking);
  delays[2] += 38ms;
  pass(40ms, locking, {"Thread.Sleep", "Shop.Reload", "Thread.Start"});
  send(1, trace::LockWaitEnded{});
  EXPECT_THAT(found(), ElementsAre("lock Shop.Count 1"));
}

TEST_F(CheckerTest, ALockWhoseHolderCompilesIsFirstUse) {
  send(2, trace::CompilationBegan{});
  wait_for_lock(40ms, locking, computing);
  send(2, trace::Method{.is_new = true});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(CheckerTest, TellsOfLostEvents) {
  send(0, trace::EventsLost{});
  EXPECT_TRUE(result().has_lost_events);
}

TEST_F(CheckerTest, AsksOnceForEachNameAndTellsIfNoneComes) {
  pass(50ms, sleeping);
  EXPECT_THAT(checker.take_unnamed(), ::testing::IsSupersetOf(stack_of(sleeping)->addresses));
  EXPECT_THAT(checker.take_unnamed(), IsEmpty());
  EXPECT_TRUE(checker.finish().has_unnamed_code);
}

TEST_F(CheckerTest, TakesAnyNumberOfStacksWhileTheirNamesCome) {
  stack_of(waiting_for_task);
  name_all();
  wait_in_too_many_stacks();
  const Checker::Result whole = result();
  EXPECT_FALSE(whole.has_unnamed_code);
  EXPECT_FALSE(whole.has_dropped_stacks);
  EXPECT_EQ(whole.findings.at(0).count, Checker::most_stacks + 1);
}

TEST_F(CheckerTest, TellsOfTheStacksThatItHadNoRoomFor) {
  wait_in_too_many_stacks();
  EXPECT_TRUE(result().has_dropped_stacks);
}

}  // namespace
}  // namespace poolwatch::dotnet::check
