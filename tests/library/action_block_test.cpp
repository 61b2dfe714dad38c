#include <memory>
#include <numeric>
#include <vector>

#include "library/block_helpers.hpp"

namespace poolwatch::testing {
namespace {

using ::testing::ElementsAre;

TEST(ActionBlock, HandlesMessagesInOrderOneAtATimeByDefault) {
  ThreadPool pool = pool_of(4);
  std::vector<int> seen;
  ActionBlock<int> block(pool, [&](int number) { seen.push_back(number); });
  post_numbers(block, 5000);
  finish(block);

  std::vector<int> expected(5000);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(seen, expected);
}

TEST(ActionBlock, ReachesItsParallelismAndNoMore) {
  ThreadPool pool = pool_of(6);
  Gate gate;
  Overlap overlap;
  const auto action = [&](int) {
    overlap.enter();
    gate.wait();
    overlap.leave();
  };
  ActionBlock<int> block(pool, action, {.name = "mail", .max_parallelism = 3});
  post_numbers(block, 10);
  EXPECT_TRUE(eventually([&] { return gate.arrivals() >= 3; }));
  const BlockStats stats = block.stats();
  gate.open();
  finish(block);

  EXPECT_EQ(stats.name, "mail");
  EXPECT_EQ(stats.running, 3);
  EXPECT_EQ(stats.queued, 7);
  EXPECT_EQ(overlap.peak(), 3);
  EXPECT_THAT(block.stats(), has_outcomes(10, 0, 0));
}

TEST(ActionBlock, CapacityCountsRunningMessagesAndARefusedOneStaysWithItsSender) {
  ThreadPool pool = pool_of(2);
  Gate gate;
  ActionBlock<std::unique_ptr<int>> block(pool, [&](std::unique_ptr<int>) { gate.wait(); }, {.capacity = 2});
  EXPECT_EQ(block.post(std::make_unique<int>(1)), SendResult::accepted);
  EXPECT_EQ(block.post(std::make_unique<int>(2)), SendResult::accepted);
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == 1; }));

  auto third = std::make_unique<int>(3);
  EXPECT_EQ(block.post(std::move(third)), SendResult::full);
  EXPECT_NE(third, nullptr);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(block.stats().refused, 1U);

  gate.open();
  EXPECT_TRUE(eventually([&] { return block.stats().completed == 2; }));
  EXPECT_EQ(block.post(std::make_unique<int>(4)), SendResult::accepted);
}

TEST(ActionBlock, WaitingSendersGetInInTheirOrder) {
  ThreadPool pool = pool_of(2);
  Gate gate;
  std::vector<int> seen;
  const auto action = [&](int number) {
    gate.wait();
    seen.push_back(number);
  };
  ActionBlock<int> block(pool, action, {.capacity = 1});
  const std::vector sends{block.send(1), block.send(2), block.send(3), block.send(4)};
  EXPECT_TRUE(sends[0].is_done());
  EXPECT_FALSE(sends[1].is_done());
  EXPECT_EQ(block.stats().waiting_senders, 3);

  gate.open();
  for (const auto& send : sends) EXPECT_EQ(send.get(), SendResult::accepted);
  finish(block);
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 4));
}

TEST(ActionBlock, ManySendersThroughASmallCapacityLoseNothing) {
  ThreadPool pool = pool_of(3);
  std::atomic<int> sum = 0;
  ActionBlock<int> block(pool, [&](int number) { sum += number; }, {.max_parallelism = 3, .capacity = 2});
  const auto send_all = [&] {
    for (int number = 1; number <= 500; ++number) EXPECT_EQ(block.send(number).get(), SendResult::accepted);
  };
  { const std::jthread first(send_all), second(send_all), third(send_all); }
  finish(block);
  EXPECT_EQ(sum, 3 * 125'250);
}

TEST(ActionBlock, CompleteTurnsSendersAwayAndFinishesWhatWasAccepted) {
  ThreadPool pool = pool_of(2);
  Gate gate;
  ActionBlock<int> block(pool, [&](int) { gate.wait(); }, {.capacity = 2});
  post_numbers(block, 2);
  const Task<SendResult> waiting = block.send(3);
  block.complete();

  EXPECT_EQ(waiting.get(), SendResult::completed);
  EXPECT_EQ(block.post(4), SendResult::completed);
  EXPECT_EQ(block.send(5).get(), SendResult::completed);
  EXPECT_FALSE(block.completion().is_done());
  gate.open();
  finish(block);
  EXPECT_THAT(block.stats(), has_outcomes(2, 0, 0));
  EXPECT_EQ(block.stats().refused, 3U);
}

TEST(ActionBlock, AnAsynchronousActionKeepsItsPlaceButNoThread) {
  ThreadPool pool = pool_of(1);
  std::vector<Promise<int>> replies(4);
  ActionBlock<int> block(pool, [&](int number) { return replies.at(number - 1).task(); },
                         {.max_parallelism = 3});
  post_numbers(block, 4);
  EXPECT_TRUE(eventually([&] { return block.stats().running == 3; }));
  EXPECT_EQ(pool.run([] { return 7; }).get(), 7);
  EXPECT_EQ(block.stats().queued, 1);

  for (auto& reply : replies) reply.set_value(0);
  finish(block);
  EXPECT_THAT(block.stats(), has_outcomes(4, 0, 0));
}

TEST(ActionBlock, ObeysItsLanesLimit) {
  ThreadPool pool = pool_of(4);
  Overlap overlap;
  ActionBlock<int> block(pool.lane("narrow", {.max_concurrency = 1}), [&](int) { overlap.linger(); },
                         {.max_parallelism = 4});
  post_numbers(block, 100);
  finish(block);
  EXPECT_EQ(overlap.peak(), 1);
}

TEST(ActionBlock, WorkThatHoldsItsLanesOnlySlotMayWaitForItsOwnBlock) {
  ThreadPool pool = pool_of(3);
  const Lane lane = pool.lane("narrow", {.max_concurrency = 1});
  const auto outer = lane.run([&] {
    ActionBlock<int> block(pool, [](int) {});
    post_numbers(block, 10);
    finish(block);
    return block.stats();
  });
  EXPECT_THAT(outer.get(), has_outcomes(10, 0, 0));
  EXPECT_TRUE(eventually([&] { return stats_of(pool, lane).completed >= 2; }));
}

TEST(ActionBlock, AnEndlessBlockLetsOtherWorkRun) {
  ThreadPool pool = pool_of(1);
  ActionBlock<int> block(pool, [](int, Descendants<int>& descendants) { descendants.add(0); });
  post_numbers(block, 1);
  EXPECT_TRUE(eventually([&] { return block.stats().completed > 0; }));
  EXPECT_TRUE(pool.run([] {}).wait_for(patience));
  block.cancel();
}

TEST(ActionBlock, TheDestructorWaitsForEveryMessage) {
  ThreadPool pool = pool_of(3);
  for (int round = 0; round < 500; ++round) {
    std::atomic<int> handled = 0;
    {
      ActionBlock<int> block(pool, [&](int) { return pool.run([&] { ++handled; }); }, {.max_parallelism = 3});
      post_numbers(block, 4);
    }
    ASSERT_EQ(handled, 4);
  }
}

TEST(ActionBlock, ShutdownWaitsForAnAwaitingActionAndWhatIsQueuedBehindIt) {
  ThreadPool pool = pool_of(2);
  Promise<> reply;
  ActionBlock<int> block(pool, [&](int) { return reply.task(); });
  post_numbers(block, 3);
  EXPECT_FALSE(pool.shutdown(std::chrono::steady_clock::now() + std::chrono::milliseconds(50)));
  EXPECT_EQ(block.post(4), SendResult::pool_stopped);

  reply.set_value();
  pool.shutdown();
  EXPECT_THAT(block.stats(), has_outcomes(3, 0, 0));
  EXPECT_EQ(block.post(4), SendResult::pool_stopped);
}

TEST(ActionBlock, RefusesSenselessArguments) {
  ThreadPool pool = pool_of(1);
  const auto action = [](int) {};
  EXPECT_THROW(ActionBlock<int>(pool, action, {.max_parallelism = 0}), std::invalid_argument);
  EXPECT_THROW(ActionBlock<int>(pool, action, {.capacity = -1}), std::invalid_argument);
  EXPECT_THROW(ActionBlock<int>(pool, std::function<void(int)>()), std::invalid_argument);
  EXPECT_THROW(ActionBlock<int>(pool, action).fault(nullptr), std::invalid_argument);
}

TEST(ActionBlock, ABusyBlockLetsOtherWorkIntoItsLimitedLane) {
  ThreadPool pool = pool_of(2);
  const Lane lane = pool.lane("one at a time", {.max_concurrency = 1});
  std::atomic<bool> is_over = false;
  const auto feed_itself = [&](int, Descendants<int>& descendants) {
    if (!is_over) descendants.add(0);
  };
  ActionBlock<int> block(lane, feed_itself);
  post_numbers(block, 1);
  EXPECT_TRUE(lane.run([] {}).wait_for(patience));
  is_over = true;
  finish(block);
}

}  // namespace
}  // namespace poolwatch::testing
