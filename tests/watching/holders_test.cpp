#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <latch>
#include <semaphore>

#include "poolwatch/resource.hpp"
#include "scene.hpp"

// Outside poolwatch's namespace, so that these lines count as a user's.
namespace shop {
namespace {

using namespace std::chrono_literals;
using namespace poolwatch;
using namespace poolwatch::native;

class Holders : public ::testing::Test {
 protected:
  /// What the largest group waits for, once it has so many and the holder is known to be at the line.
  WaitsFor wait_of(int count, int holders_line) {
    const auto is_settled = [&](const Stacks& stacks) {
      const StackGroup& group = stacks.groups[0];
      return group.count == count && group.waits_for && group.waits_for->holder &&
             group.waits_for->holder->site.value_or(Site()).line == holders_line;
    };
    const StackGroup group = scene.capture_when(is_settled).groups.at(0);
    EXPECT_TRUE(group.is_convoy);
    return group.waits_for.value();
  }

  /// Queues two workers behind one that holds `lock` across a call.
  template <class Lock, class Wait>
  void hold_across_call(Lock& lock, Wait wait) {
    scene.run([&, this] {
      const std::lock_guard held(lock);
      is_held.count_down();
      call.enter(scene.things);
    });
    is_held.wait();
    for (int waiter = 0; waiter < 2; ++waiter) scene.run(wait);
  }

  const Wait call = optimised().at("socket");
  std::mutex mutex;
  std::shared_mutex shared_mutex;
  std::latch is_held{1};
  std::binary_semaphore connection{1};
  Resource connections{{.name = "db", .capacity = 1}};
  Resource::Ticket leaked;
  Scene scene;
};

TEST_F(Holders, AMutexHasItsHoldersLineAndPeer) {
  hold_across_call(mutex, [this] { const std::lock_guard held(mutex); });
  const WaitsFor wait = wait_of(2, call.line);
  EXPECT_EQ(wait.kind, WaitKind::lock);
  EXPECT_EQ(wait.holder->lane, "default");
  EXPECT_EQ(wait.peer, scene.peer);
  EXPECT_TRUE(scene.source->capture_stacks()->deadlocks.empty());
}

TEST_F(Holders, ReadersSeeTheWriter) {
  hold_across_call(shared_mutex, [this] { const std::shared_lock held(shared_mutex); });
  EXPECT_EQ(wait_of(2, call.line).peer, scene.peer);
}

TEST_F(Holders, AWriterBehindReadersHasNoHolder) {
  const std::shared_lock reading(shared_mutex);
  scene.run([this] { const std::lock_guard held(shared_mutex); });
  EXPECT_FALSE(scene.group_of(1, WaitKind::lock).waits_for->holder);
}

TEST_F(Holders, AThreadOfNoPoolHasASiteAndNoLane) {
  scene.run_outside_pool([this] {
    const std::lock_guard held(mutex);
    is_held.count_down();
    call.enter(scene.things);
  });
  is_held.wait();
  scene.run([this] { const std::lock_guard held(mutex); });
  EXPECT_EQ(wait_of(1, call.line).holder->lane, "");
}

TEST_F(Holders, ANamedResourceHasItsNameAndItsHoldersLineAndPeer) {
  for (int worker = 0; worker < 3; ++worker) {
    scene.run([this] {
      auto ticket = connections.request();
      connection.acquire();
      ticket.acquired();
      call.enter(scene.things);
      connection.release();
    });
  }
  const WaitsFor wait = wait_of(2, call.line);
  EXPECT_EQ(wait.kind, WaitKind::permit);
  EXPECT_EQ(wait.name, "db");
  EXPECT_EQ(wait.peer, scene.peer);
}

TEST_F(Holders, AUnitThatOutlastsItsItemIsBlamedOnTheLineThatTookIt) {
  const int line = __LINE__ + 2;
  const auto leak = [this] {
    leaked = connections.request();
    leaked.acquired();
  };
  scene.run_outside_pool([=, this] {
    scene.probe.wrap(leak)();
    is_held.count_down();
    scene.probe.wrap(call.enter)(scene.things);  // The same thread, in an item that holds nothing.
  });
  is_held.wait();
  for (int waiter = 0; waiter < 2; ++waiter) {
    scene.run([this] {
      const auto ticket = connections.request();
      scene.things.future.wait();
    });
  }
  EXPECT_EQ(wait_of(2, line).peer, "");
}

TEST_F(Holders, ACallOfANamedServiceKeepsItsPeer) {
  const Resource prices({.name = "prices", .kind = ResourceKind::service});
  scene.run([&] {
    auto ticket = prices.request();
    ticket.acquired();
    call.enter(scene.things);
  });
  const StackGroup group = scene.group_of(1, WaitKind::socket);
  EXPECT_EQ(group.waits_for, (WaitsFor{.kind = WaitKind::socket, .name = "prices", .peer = scene.peer}));
  EXPECT_FALSE(group.is_convoy);
}

/// Three workers in a ring of named locks, and one behind them. The scene's end breaks the ring.
class LockRing : public ::testing::Test {
 protected:
  Stacks capture(ResourceKind kind, const Wait& wait) {
    for (const char* name : {"a", "b", "c"}) locks.emplace_back(ResourceOptions{name, 1, kind});
    for (std::size_t index = 0; index < 4; ++index) {
      scene.run([this, index, wait] {
        auto held = index < 3 ? locks[index].request() : Resource::Ticket();
        held.acquired();
        const auto wanted = locks[(index + 1) % 3].request();
        wait.enter(scene.things);
      });
    }
    return scene.capture_when([](const Stacks& stacks) {
      const auto has_lasted = [](const StackGroup& group) {
        return group.waits_for && group.waits_for->holder;
      };
      return stacks.groups.size() == 3 && stacks.groups[0].count == 2 &&
             std::ranges::all_of(stacks.groups, has_lasted);
    });
  }

  std::deque<Resource> locks;
  Scene scene;
};

TEST_F(LockRing, IsOneDeadlockWithoutItsBystander) {
  const Wait wait = optimised().at("future");
  capture(ResourceKind::lock, wait);
  const Stacks stacks = scene.capture_when([](const Stacks& seen) { return !seen.deadlocks.empty(); });
  ASSERT_EQ(stacks.deadlocks.size(), 1);
  ASSERT_EQ(stacks.deadlocks[0].size(), 3);
  EXPECT_EQ(stacks.deadlocks[0][2].site->line, wait.line);
}

TEST_F(LockRing, OfPermitsIsNoDeadlockSinceAnyoneMayGiveOneBack) {
  EXPECT_TRUE(capture(ResourceKind::permits, optimised().at("future")).deadlocks.empty());
}

TEST_F(LockRing, OfWaitsWithATimeoutIsNoDeadlock) {
  const Wait with_timeout{.enter = [](Things& things) { things.future.wait_for(1h); }};
  EXPECT_TRUE(capture(ResourceKind::lock, with_timeout).deadlocks.empty());
}

}  // namespace
}  // namespace shop
