#pragma once

#include "library/helpers.hpp"
#include "poolwatch/action_block.hpp"

namespace poolwatch::testing {

/// Posts 1 to `count`.
inline void post_numbers(ActionBlock<int>& block, int count) {
  for (int number = 1; number <= count; ++number) ASSERT_EQ(block.post(number), SendResult::accepted);
}

/// Completes the block and throws what its completion carries.
template <class T>
void finish(ActionBlock<T>& block) {
  block.complete();
  ASSERT_TRUE(block.completion().wait_for(patience));
  block.completion().get();
}

inline auto has_outcomes(unsigned completed, unsigned failed, unsigned discarded) {
  using ::testing::Field;
  return ::testing::AllOf(Field("completed", &BlockStats::completed, completed),
                          Field("failed", &BlockStats::failed, failed),
                          Field("discarded", &BlockStats::discarded, discarded),
                          Field("queued", &BlockStats::queued, 0), Field("running", &BlockStats::running, 0));
}

}  // namespace poolwatch::testing
