#include <gtest/gtest.h>

#include "scene.hpp"

namespace poolwatch::diagnosis {
namespace {

class BlockedTime : public ::testing::Test, public Scene {
 protected:
  static StackGroup sleepers(int count, const Site& site) {
    return {.count = count, .site = site, .waits_for = WaitsFor{WaitKind::sleep}, .paths = {{{site}, count}}};
  }

  double seconds_at(const std::string& site) const {
    for (const BlockedAtSite& blocked : tracker.findings().blocked_time) {
      if (blocked.site == site) return in_seconds(blocked.time);
    }
    return 0;
  }
};

TEST_F(BlockedTime, ThePoolsOwnCountIsSharedOutByTheStacks) {
  stacks = {.groups = {sleepers(3, {"load"}), sleepers(1, {"save"})}};
  run(60s, [&](int sample) { report().workers.blocked = sample % 5 == 0 ? 40 : 0; });
  EXPECT_NEAR(seconds_at("load"), 6 * 60, 3);
  EXPECT_NEAR(seconds_at("save"), 2 * 60, 1);
}

TEST_F(BlockedTime, TimeThatNoCaptureExplainedIsNotBlamedOnALaterLine) {
  report().workers.blocked = 100;
  run(5s);
  release();
  run(60s);
  stacks = {.groups = {sleepers(1, {"load"})}};
  report().workers.blocked = 1;
  run(5s);
  EXPECT_NEAR(seconds_at("load"), 5, 0.2);
}

TEST_F(BlockedTime, SitesAreBoundedAndOldOnesGiveWay) {
  report().workers.blocked = 1;
  run(100s, [&](int sample) { stacks = {.groups = {sleepers(1, {"f" + std::to_string(sample)})}}; });
  EXPECT_EQ(tracker.findings().blocked_time.size(), BlockedTimeLog::most_sites + 1);
  EXPECT_EQ(tracker.blocked_stacks().size(), BlockedTimeLog::most_stacks + 1);
  EXPECT_NEAR(seconds_at("other"), 95, 0.3);

  release();
  run(11min);
  stacks = {.groups = {sleepers(1, {"load"})}};
  report().workers.blocked = 1;
  run(5s);
  EXPECT_NEAR(seconds_at("load"), 5, 0.2);
}

TEST_F(BlockedTime, ARestartBeginsAgain) {
  stacks = {.groups = {sleepers(1, {"load"})}};
  report().workers.blocked = 1;
  run(5s);
  release();
  ++pool.incarnation;
  run(1s);
  EXPECT_TRUE(tracker.findings().blocked_time.empty());
}

}  // namespace
}  // namespace poolwatch::diagnosis
