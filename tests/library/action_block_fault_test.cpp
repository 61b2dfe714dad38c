#include <functional>
#include <memory>
#include <string>

#include "library/block_helpers.hpp"

namespace poolwatch::testing {
namespace {

/// Ten messages, of which the third throws. None starts before all are in.
template <class Error>
BlockStats run_with_third_throwing(const Error& error, bool stop_on_error, SendResult later_post) {
  ThreadPool pool = pool_of(2);
  Gate gate;
  const auto action = [&](int number) {
    gate.wait();
    if (number == 3) throw error;
  };
  ActionBlock<int> block(pool, action, {.stop_on_error = stop_on_error});
  post_numbers(block, 10);
  block.complete();
  gate.open();
  EXPECT_THROW(block.completion().get(), Error);
  EXPECT_EQ(block.post(11), later_post);
  return block.stats();
}

TEST(ActionBlockFault, AnErrorStopsTheBlockAndTheRestIsCountedAsDiscarded) {
  EXPECT_THAT(run_with_third_throwing(std::out_of_range("3"), true, SendResult::faulted),
              has_outcomes(2, 1, 7));
}

TEST(ActionBlockFault, ABlockToldToGoOnStillReportsTheError) {
  EXPECT_THAT(run_with_third_throwing(std::out_of_range("3"), false, SendResult::completed),
              has_outcomes(9, 1, 0));
}

TEST(ActionBlockFault, ACancellationErrorFromAnActionIsAnErrorLikeAnyOther) {
  EXPECT_THAT(run_with_third_throwing(BlockCancelled(), true, SendResult::faulted), has_outcomes(2, 1, 7));
  EXPECT_THAT(run_with_third_throwing(BlockCancelled(), false, SendResult::completed), has_outcomes(9, 1, 0));
}

TEST(ActionBlockFault, AnErrorEndsABlockThatNobodyCompleted) {
  ThreadPool pool = pool_of(2);
  Promise<> reply;
  ActionBlock<int> block(pool, [&](int) { return reply.task(); }, {.capacity = 2});
  post_numbers(block, 2);
  const Task<SendResult> waiting = block.send(3);
  reply.set_exception(std::make_exception_ptr(std::runtime_error("no reply")));

  EXPECT_THAT([&] { block.completion().get(); }, throws_runtime_error("no reply"));
  EXPECT_EQ(waiting.get(), SendResult::faulted);
  EXPECT_THAT(block.stats(), has_outcomes(0, 1, 1));
}

TEST(ActionBlockFault, TheFirstErrorIsTheOneReported) {
  ThreadPool pool = pool_of(2);
  ActionBlock<int> block(pool, [](int number) { throw std::runtime_error(std::to_string(number)); },
                         {.stop_on_error = false});
  post_numbers(block, 3);
  EXPECT_THAT([&] { finish(block); }, throws_runtime_error("1"));
  EXPECT_THAT(block.stats(), has_outcomes(0, 3, 0));
}

TEST(ActionBlockFault, AnErrorThatNobodyAsksForIsCountedByThePool) {
  ThreadPool pool = pool_of(2);
  {
    ActionBlock<int> block(pool, [](int) { throw std::runtime_error("unheard"); });
    post_numbers(block, 1);
  }
  EXPECT_TRUE(eventually([&] { return pool.stats().unobserved_exceptions == 1; }));
}

/// Five messages, of which the first is running and adds a descendant once the gate opens.
class InterruptedBlock : public ::testing::Test {
 protected:
  InterruptedBlock()
      : block(pool, std::bind_front(&InterruptedBlock::act, this), {.stop_token = stop.get_token()}) {}

  void act(int, Descendants<int>& descendants) {
    gate.wait();
    descendants.add(0);
  }

  void SetUp() override {
    post_numbers(block, 5);
    ASSERT_TRUE(eventually([&] { return gate.arrivals() == 1; }));
  }

  void expect_end(SendResult reason) {
    EXPECT_EQ(block.post(6), reason);
    EXPECT_FALSE(block.completion().is_done());
    gate.open();
    block.completion().wait();
    EXPECT_THAT(block.stats(), has_outcomes(1, 0, 5));
  }

  ThreadPool pool = pool_of(2);
  Gate gate;
  std::stop_source stop;
  ActionBlock<int> block;
};

TEST_F(InterruptedBlock, CancelLetsTheRunningActionEndAndDiscardsTheRest) {
  block.complete();
  block.cancel();
  expect_end(SendResult::cancelled);
  EXPECT_THROW(block.completion().get(), BlockCancelled);
}

TEST_F(InterruptedBlock, AStopRequestCancels) {
  stop.request_stop();
  expect_end(SendResult::cancelled);
  EXPECT_THROW(block.completion().get(), BlockCancelled);
}

TEST_F(InterruptedBlock, AFaultFromOutsideOutranksACancellation) {
  block.fault(std::make_exception_ptr(std::runtime_error("source failed")));
  block.cancel();
  expect_end(SendResult::faulted);
  EXPECT_THAT([&] { block.completion().get(); }, throws_runtime_error("source failed"));
}

TEST(ActionBlockFault, ATokenThatHasStoppedAlreadyCancelsAtOnce) {
  ThreadPool pool = pool_of(1);
  std::stop_source stop;
  stop.request_stop();
  ActionBlock<int> block(pool, [](int) {}, {.stop_token = stop.get_token()});
  EXPECT_EQ(block.post(1), SendResult::cancelled);
  EXPECT_THROW(block.completion().get(), BlockCancelled);
}

TEST(ActionBlockFault, CancellingAFinishedBlockChangesNothing) {
  ThreadPool pool = pool_of(1);
  ActionBlock<int> block(pool, [](int) {});
  finish(block);
  block.cancel();
  EXPECT_NO_THROW(block.completion().get());
  EXPECT_EQ(block.post(1), SendResult::completed);
}

TEST(ActionBlockFault, AStopRequestMayRaceWithTheDestructor) {
  ThreadPool pool = pool_of(2);
  for (int round = 0; round < 300; ++round) {
    std::stop_source stop;
    const auto message = std::make_shared<int>();
    Task<bool> request;
    {
      ActionBlock<std::shared_ptr<int>> block(pool, [](auto) {}, {.stop_token = stop.get_token()});
      for (int i = 0; i < 5; ++i) ASSERT_EQ(block.post(message), SendResult::accepted);
      request = pool.run([&] { return stop.request_stop(); });
    }
    EXPECT_EQ(message.use_count(), 1);
    request.wait();
  }
}

}  // namespace
}  // namespace poolwatch::testing
