#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <latch>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

/// The work that every contender does, and how it is timed. It matches the .NET peer's `micro` command.
namespace poolwatch::bench {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

struct Measure {
  std::string_view name;
  Nanoseconds (*take)();
};

std::vector<Measure> poolwatch_measures();
std::vector<Measure> tbb_measures();
std::vector<Measure> asio_measures();

inline constexpr int workers = 2;
inline constexpr int submitted_items = 2'000'000;
inline constexpr int tree_depth = 20;
inline constexpr int tree_leaves = 1 << tree_depth;
inline constexpr int tree_nodes = 2 * tree_leaves - 1;

/// As .NET's CountdownEvent. A bare latch would not do: its waiter stays awake while the count moves.
/// It keeps its distance, as .NET's does on the heap: the processor fetches a cache line's neighbours too,
/// which here would be the posting thread's stack.
class alignas(4096) Countdown {
 public:
  explicit Countdown(int count) : count_(count) {}

  void signal() {
    if (--count_ == 0) at_zero_.count_down();
  }
  void wait() const { at_zero_.wait(); }

 private:
  std::atomic<int> count_;
  std::latch at_zero_{1};
};

inline void require_count(std::int64_t actual, std::int64_t expected) {
  if (actual != expected) throw std::logic_error("the work was not done exactly once");
}

template <class Sample>
Nanoseconds median_of(int count, Sample sample) {
  std::vector<Nanoseconds> samples(static_cast<std::size_t>(count));
  std::ranges::generate(samples, sample);
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <class Work>
Nanoseconds time_of(Work work) {
  const auto start = Clock::now();
  work();
  return Clock::now() - start;
}

/// The median of seven rounds, after three that warm up.
template <class Round>
Nanoseconds time_per_item(int items, Round round) {
  for (int i = 0; i < 3; ++i) round();
  return median_of(7, [&] { return time_of(round); }) / items;
}

/// One thread outside the pool hands items to `post`.
template <class Post>
Nanoseconds time_external_submit(Post post) {
  return time_per_item(submitted_items, [&] {
    Countdown done(submitted_items);
    for (int i = 0; i < submitted_items; ++i) post([&done] { done.signal(); });
    done.wait();
  });
}

/// An item that hands two children to `spawn`, down to the leaves, and waits for neither.
template <class Spawn>
struct SpawningNode {
  void operator()() const {
    if (depth == 0) return leaves->signal();
    spawn(SpawningNode{spawn, leaves, depth - 1});
    spawn(SpawningNode{spawn, leaves, depth - 1});
  }

  Spawn spawn;
  Countdown* leaves;
  int depth;
};

/// `help` lets the calling thread join in, where that is the contender's way.
template <class Spawn, class Help = void (*)()>
Nanoseconds time_nested_spawn(
    Spawn spawn, Help help = [] {}) {
  return time_per_item(tree_nodes, [&] {
    Countdown leaves(tree_leaves);
    spawn(SpawningNode<Spawn>{spawn, &leaves, tree_depth});
    help();
    leaves.wait();
  });
}

/// From `post` until the item starts, after a pause in which every worker has gone to sleep.
template <class Post>
Nanoseconds time_idle_start(Post post) {
  return median_of(201, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    Countdown done(1);
    Clock::time_point started;
    const auto posted = Clock::now();
    post([&] {
      started = Clock::now();
      done.signal();
    });
    done.wait();
    return started - posted;
  });
}

}  // namespace poolwatch::bench
