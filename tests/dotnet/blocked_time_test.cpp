#include <gmock/gmock.h>

#include <random>

#include "imagined_service.hpp"

// Where the workers' time goes, also while a high minimum hides it.
namespace poolwatch::dotnet {
namespace {

class DotnetBlockedTime : public ::testing::Test, public ImaginedService {
 protected:
  DotnetBlockedTime() {
    send(trace::GoalChanged{101, trace::GoalReason::warmup});
    workers = 24;
  }

  void block(int count, const std::string& function, const std::string& caller = "Api.Get") {
    if (count > 0)
      add_threads(count, in_request({runtime("Thread.Sleep"), user(function, 15), user(caller, 7)}));
  }

  double seconds_at(const std::string& function) const {
    for (const BlockedAtSite& blocked : blocked_time()) {
      if (blocked.site == function + " (Shop.cs:15)") return in_seconds(blocked.time);
    }
    return 0;
  }
};

TEST_F(DotnetBlockedTime, EachSiteAndEachWholeStackHasItsShare) {
  block(12, "Orders.Load", "Api.Get");
  block(4, "Orders.Load", "Job.Run");
  block(8, "Prices.Load");
  run(60s);
  EXPECT_NEAR(seconds_at("Orders.Load"), 16 * 60, 16);
  EXPECT_NEAR(seconds_at("Prices.Load"), 8 * 60, 8);
  ASSERT_EQ(blocked_stacks().size(), 3);
  EXPECT_EQ(blocked_stacks()[1].frames[2].function, "Job.Run");
  EXPECT_NEAR(in_seconds(blocked_stacks()[1].time), 4 * 60, 4);
}

TEST_F(DotnetBlockedTime, BlockingThatLooksOftenMissIsCountedInFull) {
  std::mt19937 random(1);
  double truth = 0;
  block(1, "Orders.Load");
  run(1s);
  for (int second = 0; second < 300; ++second) {
    const int blocked = random() % 3 == 0 ? 12 : 0;
    threads.clear();
    block(blocked, "Orders.Load");
    add_threads(workers - blocked, idle());
    truth += blocked;
    run(1s);
  }
  EXPECT_NEAR(seconds_at("Orders.Load"), truth, truth / 20);
}

TEST_F(DotnetBlockedTime, AnOldCaptureIsNotCountedAndTheNextStandsForTheGap) {
  block(24, "Orders.Load");
  run(2s);
  can_be_sampled = false;
  run(20s);
  EXPECT_LE(seconds_at("Orders.Load"), 24 * 6);
  can_be_sampled = true;
  run(2s);
  EXPECT_NEAR(seconds_at("Orders.Load"), 24 * 24, 24);
}

TEST_F(DotnetBlockedTime, BlockingThatEndsInAGapHasHalfOfIt) {
  block(24, "Orders.Load");
  run(2s);
  can_be_sampled = false;
  run(24s);
  threads.clear();
  add_threads(24, idle());
  can_be_sampled = true;
  run(2s);
  // The last capture stays true until the sixth second, and the gap then lasts 21 s.
  EXPECT_NEAR(seconds_at("Orders.Load"), 24 * (6 + 21 / 2.0), 24);
}

TEST_F(DotnetBlockedTime, TheCalmBeforeAnIncidentIsNotCounted) {
  add_threads(24, idle());
  run(25s);
  EXPECT_THAT(blocked_time(), ::testing::IsEmpty());
  threads.clear();
  block(24, "Orders.Load");
  queued = 500;
  run(10s);
  EXPECT_NEAR(seconds_at("Orders.Load"), 24 * 9, 24);
}

TEST_F(DotnetBlockedTime, DedicatedThreadsAreNotCountedAndTheLooksEndWithTheBlocking) {
  block(24, "Orders.Load");
  run(5s);
  threads.clear();
  add_threads(24, idle());
  add_threads(3, {runtime("Thread.Sleep"), user("Poller.Run", 15)});
  run(35s);
  const int looks = captures;
  run(60s);
  EXPECT_EQ(captures, looks + 2);
  EXPECT_EQ(blocked_time().size(), 1);
}

}  // namespace
}  // namespace poolwatch::dotnet
