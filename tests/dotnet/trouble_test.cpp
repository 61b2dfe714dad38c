#include <gtest/gtest.h>

#include "imagined_service.hpp"

// When stacks are taken, and when a service is left alone.
namespace poolwatch::dotnet {
namespace {

using trace::GoalReason;

class DotnetTrouble : public ::testing::Test, public ImaginedService {};

TEST_F(DotnetTrouble, AQueueThatIsWorkedOffAtOnceAsksForNoStacks) {
  queued = 30;
  completed_per_second = 50'000;
  run(60s);
  EXPECT_EQ(captures, 0);
  EXPECT_EQ(observe().workers, std::nullopt);
}

TEST_F(DotnetTrouble, TheFirstTickHasNoRateToCallAQueueLongBy) {
  queued = 2;
  completed_per_second = 0;
  run(1s);
  EXPECT_EQ(captures, 0);
  run(1s);
  EXPECT_EQ(captures, 1);
}

TEST_F(DotnetTrouble, WorkersThatHillClimbingAddsAreNoSign) {
  for (workers = 3; workers < 14; ++workers) {
    send(trace::GoalChanged{workers, GoalReason::climbing_move});
    run(2s);
  }
  EXPECT_EQ(captures, 0);
}

TEST_F(DotnetTrouble, ManyWorkersUnderAHighMinimumAreLookedIntoTwiceAMinute) {
  send(trace::GoalChanged{101, GoalReason::warmup});
  add_threads(workers = 24, idle());
  run(59s);
  EXPECT_EQ(captures, 2);
  threads.clear();
  add_threads(24, in_request({runtime("Thread.Sleep"), user("Orders.Get", 15)}));
  run(10s);
  EXPECT_EQ(diagnosis().verdict, Verdict::compensating);
}

TEST_F(DotnetTrouble, AWorkerThatOutlastsTheIdleTimeoutIsASign) {
  send(trace::ThreadsRead{.has_old_worker = true});
  run(1s);
  EXPECT_EQ(captures, 1);
}

TEST_F(DotnetTrouble, ALockWaitIsASignOnlyOnceItLasts) {
  run(2s);
  send(trace::LockWaitBegan{{1, 7}}, 8);
  send(trace::LockWaitEnded{}, 8);
  run(2s);
  EXPECT_EQ(captures, 0);
  send(trace::LockWaitBegan{{1, 7}}, 8);
  run(1s);
  EXPECT_EQ(captures, 1);
}

TEST_F(DotnetTrouble, MetersAreWishedForWhenConnectionsSurgeAndNotWhenTheyCreep) {
  const auto wishes_meters_at = [&](int descriptors) {
    run(1s);
    send(trace::ProcessRead{{.open_descriptors = descriptors}});
    return analysis.wishes(now).meters;
  };
  for (int descriptors = 200; descriptors < 400; ++descriptors) ASSERT_FALSE(wishes_meters_at(descriptors));
  EXPECT_TRUE(wishes_meters_at(600));
}

}  // namespace
}  // namespace poolwatch::dotnet
