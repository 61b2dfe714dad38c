// What a watcher concludes from the assembly's reports.
#include <gtest/gtest.h>

#include "dotnet/imagined_service.hpp"

namespace poolwatch::dotnet {
namespace {

/// 100 workers sleep, and the budget allows no capture after the first.
class RelievedService : public testing::Test, public ImaginedService {
 protected:
  RelievedService() {
    workers = 120;
    add_threads(100, in_request({runtime("Thread.Sleep"), user("Orders.Get", 15)}));
    add_threads(20, idle());
    run_relieved(2s, 100);
    can_be_sampled = false;
  }

  void report(int busy, trace::LeaseState state = trace::LeaseState::held) {
    send(trace::ReliefReported{
        .state = state, .original_min_threads = 2, .limits = {125, 500}, .busy = busy, .queue_delay = 1ms});
  }

  void run_relieved(std::chrono::seconds time, int busy) {
    for (; time > 0s; --time) {
      report(busy);
      run(1s);
    }
    report(busy);
  }
};

TEST_F(RelievedService, ShowsItsTrueLimitsAndDelayUntilTheLeaseEnds) {
  EXPECT_EQ(observe().relief.value_or(Relief()).min_threads, 125);
  EXPECT_EQ(observe().oldest_queued_age, 1ms);
  report(100, trace::LeaseState::lapsed);
  send(trace::SettingsRead{.processors = 2});
  EXPECT_FALSE(observe().relief);
  EXPECT_FALSE(observe().oldest_queued_age);
  EXPECT_EQ(observe().max_threads, 500);
}

TEST_F(RelievedService, GoesOnNamingTheLineWhileAsManyWorkersAreBusy) {
  run_relieved(15s, 110);
  EXPECT_EQ(diagnosis().verdict, Verdict::compensating);
  EXPECT_EQ(diagnosis().culprit.value_or(Culprit()).site, (Site{"Orders.Get", "Shop.cs", 15}));
  EXPECT_FALSE(analysis.wishes(now).stacks_past_budget);
  run_relieved(6s, 110);
  EXPECT_TRUE(analysis.wishes(now).stacks_past_budget);
}

TEST_F(RelievedService, NeedsNewStacksOnceTwiceAsManyAreBusy) {
  report(201);
  EXPECT_TRUE(analysis.wishes(now).stacks_past_budget);
}

TEST_F(RelievedService, IsHealthyAndLeftAloneOnceTheLoadHasGone) {
  run_relieved(10s, 0);
  EXPECT_EQ(diagnosis().verdict, Verdict::healthy);
  EXPECT_FALSE(analysis.wishes(now).stacks_past_budget);
}

}  // namespace
}  // namespace poolwatch::dotnet
