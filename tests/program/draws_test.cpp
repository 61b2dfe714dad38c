#include "workloads/draws.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace poolwatch::program {
namespace {

using namespace std::chrono_literals;

// The draws are not seeded, so each bound is more than eight standard errors wide.
constexpr int draw_count = 100'000;

double share_below(const config::StepTime& time, std::chrono::nanoseconds bound) {
  int below = 0;
  for (int i = 0; i < draw_count; ++i) below += draw_time(time) < bound ? 1 : 0;
  return static_cast<double>(below) / draw_count;
}

TEST(Draws, TimesHaveTheMedianAndTheP99ThatWereAskedFor) {
  EXPECT_NEAR(share_below({20ms, 400ms}, 20ms), 0.5, 0.015);
  EXPECT_NEAR(share_below({20ms, 400ms}, 400ms), 0.99, 0.003);
  EXPECT_EQ(draw_time({7ms}), 7ms);
}

TEST(Draws, TheWidestTailIsCutOff) { EXPECT_EQ(share_below({1us, 1min}, 1min + 1ns), 1); }

TEST(Draws, AStepIsTakenByItsShareOfRequests) {
  int taken = 0;
  for (int i = 0; i < draw_count; ++i) taken += draw_chance(0.05) ? 1 : 0;
  EXPECT_NEAR(static_cast<double>(taken) / draw_count, 0.05, 0.006);
  EXPECT_FALSE(draw_chance(0));
  EXPECT_TRUE(draw_chance(1));
}

}  // namespace
}  // namespace poolwatch::program
