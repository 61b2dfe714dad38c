#include <thread>

#include "fixtures.hpp"
#include "monitor/queue_age.hpp"
#include "scheduler/item_queue.hpp"
#include "scheduler/work_deque.hpp"

namespace poolwatch::testing {
namespace {

struct Token final : detail::Item {
  void run() override { ++runs; }
  void discard() noexcept override {}
  std::atomic<int> runs = 0;
};

bool each_ran_once(const std::vector<Token>& tokens) {
  return std::ranges::all_of(tokens, [](const Token& token) { return token.runs == 1; });
}

TEST(WorkDeque, OwnerTakesTheNewestAndThievesTheOldest) {
  std::vector<Token> tokens(5);
  detail::WorkDeque deque(2);
  for (Token& token : tokens) deque.push(&token);
  EXPECT_EQ(deque.pop(), &tokens[4]);
  EXPECT_EQ(deque.steal(), tokens.data());
  EXPECT_FALSE(deque.pop_if_newest(&tokens[2]));
  EXPECT_TRUE(deque.pop_if_newest(&tokens[3]));
  EXPECT_EQ(deque.steal(), &tokens[1]);
  EXPECT_EQ(deque.pop(), &tokens[2]);
  EXPECT_EQ(deque.pop(), nullptr);
  EXPECT_EQ(deque.steal(), nullptr);
}

TEST(WorkDeque, GivesEachItemToOneThreadWhileItGrows) {
  std::vector<Token> tokens(200'000);
  detail::WorkDeque deque(2);
  {
    const auto steal = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (auto* item = deque.steal()) item->run();
      }
    };
    const std::jthread first(steal), second(steal);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      deque.push(&tokens[index]);
      // Mostly near empty, where the owner and the thieves race for the last item.
      if (index % 4096 > 4000) continue;
      if (auto* item = deque.pop()) item->run();
    }
    while (auto* item = deque.pop()) item->run();
  }
  EXPECT_TRUE(each_ran_once(tokens));
}

TEST(ItemQueue, KeepsOrderAndTotalsAcrossLapsAndRings) {
  std::vector<Token> tokens(100);
  detail::ItemQueue queue(2);
  std::size_t pushed = 0;
  for (Token& expected : tokens) {
    for (int burst = 0; burst < 2 && pushed < tokens.size(); ++burst) queue.push(&tokens[pushed++]);
    ASSERT_EQ(queue.pop(), &expected);
    ASSERT_EQ(queue.pushed(), pushed);
    ASSERT_EQ(queue.popped(), &expected - tokens.data() + 1);
  }
  EXPECT_TRUE(queue.empty());
  EXPECT_EQ(queue.pop(), nullptr);
}

TEST(ItemQueue, ALiveItemStaysFirstAndCountedWhenInspected) {
  std::vector<Token> tokens(3);
  detail::ItemQueue queue;
  for (Token& token : tokens) queue.push(&token);
  tokens[0].is_job = true;
  tokens[0].claim();
  EXPECT_EQ(queue.pop_if_revoked(), tokens.data());
  EXPECT_EQ(queue.pop_if_revoked(), nullptr);
  EXPECT_EQ(queue.pop_if_revoked(), nullptr);
  EXPECT_EQ(queue.popped(), 1);
  EXPECT_EQ(queue.pop(), &tokens[1]);
  EXPECT_EQ(queue.popped(), 2);
}

TEST(ItemQueue, GivesEachItemToOneThreadUnderContention) {
  for (int round = 0; round < 20; ++round) {
    std::vector<Token> tokens(5'000);
    detail::ItemQueue queue(2);
    std::atomic<std::size_t> pushed = 0, popped = 0;
    const auto produce = [&] {
      for (std::size_t index = 0; (index = pushed++) < tokens.size();) queue.push(&tokens[index]);
    };
    const auto consume = [&] {
      while (popped < tokens.size()) {
        auto* item = queue.pop();
        if (item == nullptr) {
          std::this_thread::yield();
          continue;
        }
        item->run();
        ++popped;
      }
    };
    const auto inspect = [&] {
      for (; popped < tokens.size(); std::this_thread::yield()) queue.pop_if_revoked();
    };
    { const std::jthread a(consume), b(produce), c(consume), d(produce), e(inspect); }
    ASSERT_TRUE(each_ran_once(tokens));
    ASSERT_TRUE(queue.empty());
  }
}

TEST(QueueAge, IsTheTimeSinceTheOldestRemainingItemWasSeen) {
  const detail::Clock::time_point start{};
  detail::QueueAge age;
  for (std::uint64_t tick = 0; tick < 1000; ++tick) age.observe(start + tick * 1ms, {0, tick + 1});
  EXPECT_EQ(age.age(start + 1s, {0, 1000}), 1s);
  EXPECT_NEAR(age.age(start + 1s, {400, 1000}) / 1.0ms, 600, 10);
  EXPECT_EQ(age.age(start + 1s, {1000, 1000}), 0s);
}

}  // namespace
}  // namespace poolwatch::testing
