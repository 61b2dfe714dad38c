#include <random>
#include <vector>

#include "library/block_helpers.hpp"

namespace poolwatch::testing {
namespace {

TEST(ActionBlockTree, DescendantsMayExceedTheCapacityOfACompletedBlock) {
  ThreadPool pool = pool_of(2);
  const auto visit = [](int depth, Descendants<int>& descendants) {
    for (int child = 0; depth > 0 && child < 5; ++child) descendants.add(depth - 1);
  };
  ActionBlock<int> block(pool, visit, {.max_parallelism = 2, .capacity = 4});
  ASSERT_EQ(block.post(3), SendResult::accepted);
  finish(block);
  EXPECT_THAT(block.stats(), has_outcomes(156, 0, 0));
}

TEST(ActionBlockTree, AnEmptySeedCompletes) {
  ThreadPool pool = pool_of(1);
  ActionBlock<int> block(pool, [](int) {});
  EXPECT_FALSE(block.completion().is_done());
  block.complete();
  EXPECT_TRUE(block.completion().is_done());
}

TEST(ActionBlockTree, DescendantsHoldBackOutsideSenders) {
  ThreadPool pool = pool_of(2);
  Gate gate;
  const auto visit = [&](int children, Descendants<int>& descendants) {
    for (int child = 0; child < children; ++child) descendants.add(0);
    gate.wait();
  };
  ActionBlock<int> block(pool, visit, {.capacity = 3});
  EXPECT_EQ(block.post(5), SendResult::accepted);
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 1; }));
  EXPECT_EQ(block.stats().queued, 5);
  EXPECT_EQ(block.post(0), SendResult::full);
  const Task<SendResult> waiting = block.send(0);
  gate.open();
  EXPECT_EQ(waiting.get(), SendResult::accepted);
}

TEST(ActionBlockTree, TheDescendantsOfABlockedActionFillEveryPlaceAgainAndAgain) {
  ThreadPool pool = pool_of(5);
  std::vector<Gate> waves(50);
  const auto visit = [&](int wave, Descendants<int>& descendants) {
    if (wave >= 0) return waves.at(wave).wait();
    for (int next = 0; next < std::ssize(waves); ++next) {
      for (int child = 0; child < 4; ++child) descendants.add(next);
      const bool all_started = eventually([&] { return waves.at(next).arrivals() == 4; });
      waves.at(next).open();
      if (!all_started) throw std::runtime_error("a descendant waited beside a free place");
    }
  };
  ActionBlock<int> block(pool, visit, {.max_parallelism = 5});
  ASSERT_EQ(block.post(-1), SendResult::accepted);
  block.complete();
  block.completion().get();
  EXPECT_THAT(block.stats(), has_outcomes(201, 0, 0));
}

TEST(ActionBlockTree, ALongChainNeedsNoStack) {
  ThreadPool pool = pool_of(2);
  const auto visit = [](int remaining, Descendants<int>& descendants) {
    if (remaining > 1) descendants.add(remaining - 1);
  };
  ActionBlock<int> block(pool, visit);
  ASSERT_EQ(block.post(100'000), SendResult::accepted);
  finish(block);
  EXPECT_THAT(block.stats(), has_outcomes(100'000, 0, 0));
}

/// For each node, its children. Node 0 is the root.
std::vector<std::vector<int>> random_tree(std::mt19937& random) {
  std::vector<std::vector<int>> children(1 + random() % 400);
  const std::size_t reach = 1 + random() % children.size();  // From a chain to a bush.
  for (std::size_t node = 1; node < children.size(); ++node) {
    children[node - 1 - random() % std::min(node, reach)].push_back(static_cast<int>(node));
  }
  return children;
}

TEST(ActionBlockTree, EveryNodeOfAnyTreeIsVisitedOnceWithinTheParallelism) {
  ThreadPool pool = pool_of(4);
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto children = random_tree(random);
    const BlockOptions options{.max_parallelism = static_cast<int>(1 + random() % 6),
                               .capacity = static_cast<int>(random() % 4)};
    std::vector<int> visits(children.size());
    Overlap overlap;
    const auto visit = [&](int node, Descendants<int>& descendants) {
      overlap.enter();
      ++visits.at(node);
      for (const int child : children.at(node)) descendants.add(child);
      overlap.leave();
    };
    const auto visit_later = [&](int node, Descendants<int>& descendants) {
      return pool.default_lane().run([&visit, &descendants, node] { visit(node, descendants); });
    };
    auto block =
        seed % 2 == 0 ? ActionBlock<int>(pool, visit, options) : ActionBlock<int>(pool, visit_later, options);
    ASSERT_EQ(block.post(0), SendResult::accepted);
    finish(block);
    EXPECT_THAT(visits, ::testing::Each(1));
    EXPECT_LE(overlap.peak(), options.max_parallelism);
  }
}

}  // namespace
}  // namespace poolwatch::testing
