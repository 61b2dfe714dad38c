#include "memory/lock_reader.hpp"

#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "proc/proc.hpp"

// The runtime's structures are imitated in this process. tests/e2e/live/test_memory.py reads the real ones.
namespace poolwatch::dotnet::memory {
namespace {

class DotnetLockReader : public testing::Test {
 protected:
  using Frame = std::array<std::uint64_t, 32>;
  static constexpr std::uint64_t owner = 4242;
  static constexpr std::uint64_t no_timeout = std::uint64_t{0xFFFFFFFF} << 32;
  static constexpr std::size_t id_slot = 296 / 8;
  static constexpr std::size_t link_slot = 1032 / 8;

  void SetUp() override {
    if (!knows_layout(9)) GTEST_SKIP() << "The layouts are those of x86-64.";
  }

  static std::uint64_t address(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

  /// What is found for a thread that fills a frame of its stack and then sleeps.
  static std::optional<LockWait> wait_after(const std::function<void(Frame&)>& fill, int version = 9) {
    std::atomic<int> id = 0;
    std::atomic<int> is_released = 0;
    const std::jthread sleeper([&] {
      Frame frame{};
      fill(frame);
      id = gettid();
      while (is_released == 0) syscall(SYS_futex, &is_released, FUTEX_WAIT_PRIVATE, 0, nullptr);
      frame = {};  // The next thread gets this stack.
    });
    const auto is_asleep = [&] {
      const auto call = proc::read_file("/proc/self/task/" + std::to_string(id) + "/syscall");
      return call && call->starts_with(std::to_string(SYS_futex) + " ");
    };
    while (!is_asleep()) std::this_thread::yield();
    const auto wait = LockReader(getpid(), version).wait_of(id);
    is_released = 1;
    syscall(SYS_futex, &is_released, FUTEX_WAKE_PRIVATE, 1);
    return wait;
  }

  void enter_monitor(Frame& frame) {
    frame[2] = address(thread.data());
    frame[10] = address(monitor.data());
    frame[11] = address(this);
    frame[12] = no_timeout;
    thread[id_slot] = gettid();
    thread[link_slot] = address(&frame[10]);
  }

  void enter_lock(Frame& frame) {
    frame[9] = address(lock.data());
    frame[10] = address(&frame[9]);
    frame[11] = no_timeout | 2;
  }

  std::array<std::uint64_t, 256> thread{};
  std::array<std::uint64_t, 3> monitor{0x41, 0, owner};
  std::array<std::uint32_t, 2> lock_type{0, 40};
  std::array<std::uint64_t, 3> lock{address(lock_type.data()), 0, std::uint64_t{0x81} << 32 | owner};
};

TEST_F(DotnetLockReader, FindsTheOwnerOfAMonitorAndOfALock) {
  EXPECT_EQ(wait_after([&](Frame& frame) { enter_monitor(frame); }),
            (LockWait{address(monitor.data()), owner}));
  EXPECT_EQ(wait_after([&](Frame& frame) { enter_lock(frame); }), (LockWait{address(lock.data()), owner}));
}

TEST_F(DotnetLockReader, IgnoresARecordThatIsNotOfAWaitToEnter) {
  const std::vector<std::function<void(Frame&)>> changes{
      [&](Frame&) { thread[link_slot] = 0; },  // The wait has ended.
      [&](Frame&) { ++thread[id_slot]; },      // The link is another thread's.
      [&](Frame& frame) { frame[12] |= 1; },   // Monitor.Wait.
      [&](Frame&) {
        monitor = {0x40, 0, owner};
      },  // It is free.
      [&](Frame&) {
        monitor = {0x01, 0, owner};
      },  // Nobody waits.
      [&](Frame&) {
        monitor = {0x41, 0, 0};
      },  // The owner has yet to write its id.
      [&](Frame&) {
        monitor = {0x41, 0, thread[id_slot]};
      },
  };
  for (const auto& change : changes) {
    const auto fill = [&](Frame& frame) {
      enter_monitor(frame);
      change(frame);
    };
    EXPECT_EQ(wait_after(fill), std::nullopt) << &change - changes.data();
  }
}

TEST_F(DotnetLockReader, IgnoresAnObjectThatIsNoLock) {
  lock_type[1] = 24;
  EXPECT_EQ(wait_after([&](Frame& frame) { enter_lock(frame); }), std::nullopt);
}

TEST_F(DotnetLockReader, SaysWhenItCannotRead) {
  EXPECT_TRUE(LockReader(getpid(), 9).can_read());
  EXPECT_FALSE(LockReader(-1, 9).can_read());
  EXPECT_FALSE(LockReader(getpid(), 11).can_read());
  EXPECT_EQ(wait_after([&](Frame& frame) { enter_monitor(frame); }, 11), std::nullopt);
}

TEST_F(DotnetLockReader, FindsNothingAmongRandomWords) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    const auto fill = [&](Frame& frame) {
      thread[id_slot] = gettid();
      for (std::uint64_t& word : frame) {
        const std::array choices{random(),
                                 random() >> 20 << 3,
                                 no_timeout,
                                 no_timeout | 2,
                                 address(&word - 1),
                                 address(monitor.data()),
                                 address(thread.data())};
        word = choices[random() % choices.size()];
      }
    };
    EXPECT_EQ(wait_after(fill), std::nullopt) << round;
  }
}

}  // namespace
}  // namespace poolwatch::dotnet::memory
