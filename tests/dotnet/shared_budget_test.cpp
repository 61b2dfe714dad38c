#include "shared_budget.hpp"

#include <gtest/gtest.h>

namespace poolwatch::dotnet::live {
namespace {

using namespace std::chrono_literals;

void spend(SharedBudget& budget, trace::Instant now, Duration cost) {
  budget.spend_cpu_on(now, [&] {
    const Duration until = Budget::thread_cpu_time() + cost;
    while (Budget::thread_cpu_time() < until) continue;
    return 0;
  });
}

TEST(SharedBudget, OneTargetStaysWithinIt) {
  SharedBudget budget;
  for (trace::Instant now = 1h; now < 1h + 20s; now += 1s) {
    spend(budget, now, 10ms);
    EXPECT_FALSE(budget.is_overdrawn(now));
  }
}

TEST(SharedBudget, ManyOverdrawItButNotForLong) {
  SharedBudget budget;
  for (int target = 0; target < 80; ++target) spend(budget, 1h, 10ms);
  EXPECT_TRUE(budget.is_overdrawn(1h + 5s));
  EXPECT_FALSE(budget.is_overdrawn(1h + 20s));
}

}  // namespace
}  // namespace poolwatch::dotnet::live
