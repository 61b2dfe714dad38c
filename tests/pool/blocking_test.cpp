#include <memory>
#include <system_error>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

/// Items that each wait, hidden or declared, for one more item that is queued behind them all.
class Knot {
 public:
  void tie(ThreadPool& pool, int waiters, bool is_declared) {
    for (int waiter = 0; waiter < waiters; ++waiter) {
      pool.post([this, is_declared] { is_declared ? promise_.task().get() : gate_.wait(); });
    }
    pool.post([this] { untie(); });
  }

  void untie() {
    gate_.open();
    promise_.set_value();
  }

  bool comes_undone() const { return promise_.task().wait_for(patience); }

 private:
  Gate gate_;
  Promise<> promise_;
};

struct NoProc final : os::Platform {
  os::ThreadState thread_state(os::ThreadId /*thread*/) override { return os::ThreadState::unknown; }
};

/// Sleeping workers have stopped CPU clocks, as throttled ones have; the kernel calls the latter runnable.
struct Throttled final : os::Platform {
  os::ThreadState thread_state(os::ThreadId /*thread*/) override {
    ++questions;
    return os::ThreadState::runnable;
  }
  std::atomic<int> questions = 0;
};

struct FewThreads final : os::Platform {
  os::Thread start_thread(const os::ThreadTraits& traits, std::function<void()> body) override {
    if (allowed <= 0)
      throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
    --allowed;
    return Platform::start_thread(traits, std::move(body));
  }
  std::atomic<int> allowed = 1;  // The monitor.
};

TEST(Blocking, AdaptiveUndoesAKnotOfHiddenWaitsAndShrinksAfterwards) {
  Knot knot;
  ThreadPool pool({.min_threads = 2, .idle_timeout = 50ms});
  knot.tie(pool, 200, false);  // The starvation gate would need 100 s.
  EXPECT_TRUE(knot.comes_undone());
  EXPECT_TRUE(eventually([&] { return pool.stats().threads == 2 && pool.stats().goal == 2; }));
}

TEST(Blocking, AdaptiveUndoesAKnotOfDeclaredWaitsWithNoMonitor) {
  Knot knot;
  auto pool = pool_with({.min_threads = 2}, {.has_monitor = false});
  knot.tie(pool, 20, true);
  EXPECT_TRUE(knot.comes_undone());
}

TEST(Blocking, DotnetCompensatesDeclaredWaitsAndMeetsTheRestWithItsGate) {
  const auto adjustments = [](Policy policy, bool is_declared) {
    Knot knot;
    ThreadPool pool({.policy = policy, .processor_count = 2});
    knot.tie(pool, 3, is_declared);
    EXPECT_TRUE(knot.comes_undone());
    const auto counts = pool.stats().adjustments;
    return std::pair(counts.at(Reason::cooperative_blocking) > 0, counts.at(Reason::starvation) > 0);
  };
  EXPECT_TRUE(adjustments(Policy::dotnet, true).first);
  EXPECT_EQ(adjustments(Policy::dotnet, false), std::pair(false, true));
  EXPECT_EQ(adjustments(Policy::dotnet_framework, true), std::pair(false, true));
}

TEST_P(EveryPolicy, AKnotAtTheMaximumComesUndoneWhenThatIsRaised) {
  Knot knot;
  ThreadPool pool(fixed(GetParam(), 16));
  knot.tie(pool, 40, true);
  EXPECT_TRUE(eventually([&] { return pool.stats().blocked == 16 && pool.stats().queued == 25; }));
  pool.set_thread_limits(GetParam() == Policy::adaptive ? 16 : 64, 64);
  EXPECT_TRUE(knot.comes_undone());
}

TEST(Blocking, ChildrenOfBlockedWorkersRunBeforeNewWork) {
  ThreadPool pool({.min_threads = 2});
  for (int parent = 0; parent < 500; ++parent) {
    pool.post([&] {
      const auto done = std::make_shared<Gate>();
      pool.post_local([done] {
        spin_until([until = detail::Clock::now() + 1ms] { return detail::Clock::now() > until; });
        done->open();
      });
      done->wait();
    });
  }
  EXPECT_TRUE(eventually([&] { return pool.stats().completed == 1000; }));
  EXPECT_LE(pool.stats().threads, 50);  // New work first would need 500.
}

TEST(Blocking, ComputationEarnsNoThreads) {
  std::atomic<bool> is_over = false;
  ThreadPool pool({.min_threads = 2});
  for (int item = 0; item < 20; ++item) pool.post([&] { spin_until([&] { return is_over.load(); }); });
  EXPECT_TRUE(eventually([&] { return pool.stats().lanes[0].cpu_time > 300ms; }));
  EXPECT_LT(pool.stats().threads, 10);
  is_over = true;
}

TEST(Blocking, ThrottledWorkEarnsNoThreads) {
  Gate gate;
  const auto platform = std::make_shared<Throttled>();
  auto pool = pool_with({.min_threads = 2}, {.platform = platform});
  for (int item = 0; item < 20; ++item) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return platform->questions > 400 && pool.stats().running == 2; }));
  EXPECT_EQ(pool.stats().threads, 2);
  gate.open();
}

TEST_P(EveryPolicy, AWorkerThatWakesWithinItsItemCountsAsRunningAgain) {
  Gate gate;
  std::atomic<bool> is_over = false;
  ThreadPool pool({.policy = GetParam()});
  pool.post([&] {
    gate.wait();
    spin_until([&] { return is_over.load(); });
  });
  EXPECT_TRUE(
      eventually([&] { return pool.stats().blocked == 1 && pool.stats().lanes[0].blocked_time > 20ms; }));
  EXPECT_THAT(pool.stats().lanes[0].origin, HasSubstr("blocking_test.cpp:"));
  gate.open();
  EXPECT_TRUE(eventually([&] { return pool.stats().running == 1 && pool.stats().blocked == 0; }));
  is_over = true;
}

TEST(Blocking, ALaneBehindOneLockIsContained) {
  std::mutex mutex;
  std::atomic<bool> is_over = false;
  ThreadPool pool({.min_threads = 2});
  const Lane lane = pool.lane("locked");
  for (int item = 0; item < 50'000; ++item) {
    lane.post([&] {
      const std::lock_guard lock(mutex);
      if (!is_over) std::this_thread::sleep_for(2ms);
    });
  }
  EXPECT_TRUE(eventually([&] {
    const LaneStats stats = stats_of(pool, lane);
    return stats.held_by_limit && stats.limit <= 16 && stats.completed > 500;
  }));
  is_over = true;
}

TEST(Faults, WithoutProcTheSlowRuleStillWorksAndSaysSoOnce) {
  Knot knot;
  Journal<std::string> messages;
  auto pool = pool_with({.min_threads = 2, .on_event = keep(Event::Kind::thread_states_unreadable, messages)},
                        {.platform = std::make_shared<NoProc>()});
  knot.tie(pool, 5, false);
  EXPECT_TRUE(knot.comes_undone());
  EXPECT_GT(pool.stats().thread_state_failures, 0);
  EXPECT_THAT(messages.read(), ElementsAre(HasSubstr("/proc")));
}

TEST(Faults, WorkEndsOnTheThreadsThatCouldBeStartedAndRetriesBackOff) {
  Gate gate;
  Journal<std::string> messages;
  const auto platform = std::make_shared<FewThreads>();
  platform->allowed += 8;
  auto pool = pool_with({.min_threads = 2, .on_event = keep(Event::Kind::thread_start_failed, messages)},
                        {.platform = platform});
  for (int item = 0; item < 100; ++item) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return messages.read().size() >= 4; }));
  EXPECT_THAT(messages.read().at(3), HasSubstr("again in 80 ms"));
  EXPECT_GE(pool.stats().thread_start_failures, 4);
  EXPECT_EQ(pool.stats().threads, 8);
  EXPECT_THROW(pool.run_long([] {}), std::system_error);
  gate.open();
  EXPECT_TRUE(eventually([&] { return pool.stats().completed == 100; }));
}

TEST_P(EveryPolicy, WorkAcceptedWhileNoThreadCanStartRunsOnceOneCan) {
  const auto platform = std::make_shared<FewThreads>();
  auto pool = pool_with({.policy = GetParam(), .on_event = [](const Event&) {}}, {.platform = platform});
  const auto task = pool.run([] {});
  EXPECT_GE(pool.stats().thread_start_failures, 1);
  platform->allowed = 1;
  EXPECT_TRUE(task.wait_for(patience));
}

}  // namespace
}  // namespace poolwatch::testing
