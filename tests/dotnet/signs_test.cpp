#include "signs.hpp"

#include <gtest/gtest.h>

namespace poolwatch::dotnet {
namespace {

using namespace std::chrono_literals;

class DotnetSigns : public ::testing::Test {
 protected:
  DotnetSigns() { tick(0, 0); }

  void tick(int queued, int completed) {
    now += 1s;
    ++counters.ticks;
    counters.queued = queued;
    counters.completed += completed;
    signs.add_tick(now, counters);
  }
  void capture(int blocked, int idle) {
    signs.add_capture({.time = now, .busy = {0, blocked}, .idle = idle});
  }
  bool suspects() const { return signs.suspects_blocking(now, 2); }

  Clock::time_point now{24h};
  Counters counters{.threads = 5};
  Signs signs;
};

TEST_F(DotnetSigns, AQueueThatIsWorkedOffAtOnceAsksForNoStacks) {
  tick(30, 50'000);
  EXPECT_FALSE(suspects());
  EXPECT_EQ(signs.captured_states(now), std::nullopt);
}

TEST_F(DotnetSigns, TheFirstTickHasNoRateToCallAQueueLongBy) {
  signs = {};
  tick(2, 0);
  EXPECT_FALSE(suspects());
  tick(2, 0);
  EXPECT_TRUE(suspects());
}

TEST_F(DotnetSigns, ABacklogAsksForStacksAndCountsNoParkedWorkerAsBusy) {
  capture(0, 5);
  tick(30, 20);
  EXPECT_TRUE(suspects());
  EXPECT_EQ(signs.busy_workers(), std::nullopt) << "that capture is from before the backlog";
  capture(3, 2);
  EXPECT_EQ(signs.busy_workers(), 3);

  counters.goal = 2;
  tick(30, 20);
  EXPECT_EQ(signs.busy_workers(), 3) << "a lower goal frees no blocked worker";
  for (int second = 0; second < 5; ++second) tick(30, 20);
  EXPECT_EQ(signs.busy_workers(), 2);
}

TEST_F(DotnetSigns, ManyWorkersAreLookedIntoTwiceAMinuteUnlessSomeAreBlocked) {
  counters.threads = 24;
  tick(0, 200);
  EXPECT_TRUE(suspects());
  capture(0, 24);
  EXPECT_FALSE(suspects());
  now += 31s;
  EXPECT_TRUE(suspects());
  EXPECT_EQ(signs.captured_states(now), std::nullopt);
  capture(20, 4);
  EXPECT_TRUE(suspects());
  EXPECT_EQ(signs.captured_states(now)->blocked, 20);
}

TEST_F(DotnetSigns, AWorkerThatOutlastsTheIdleTimeoutIsASign) {
  const WorkerThreads workers{{7, {.is_asleep = true, .unmoved_since = now}}};
  signs.add_threads(now += 19s, workers);
  EXPECT_FALSE(suspects());
  signs.add_threads(now += 5s, workers);
  EXPECT_TRUE(suspects());
}

}  // namespace
}  // namespace poolwatch::dotnet
