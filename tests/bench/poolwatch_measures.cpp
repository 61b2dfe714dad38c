#include <ctime>
#include <string>

#include "measures.hpp"
#include "poolwatch/action_block.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch::bench {
namespace {

using namespace std::chrono_literals;

ThreadPool make_pool() { return ThreadPool({.min_threads = workers}); }

Nanoseconds external_submit() {
  ThreadPool pool = make_pool();
  return time_external_submit([&](auto item) { pool.post(item); });
}

Nanoseconds nested_spawn() {
  ThreadPool pool = make_pool();
  return time_nested_spawn([&](auto child) { pool.post_local(child); });
}

int count_leaves(ThreadPool& pool, int depth) {
  if (depth == 0) return 1;
  Task<int> left = pool.run([&pool, depth] { return count_leaves(pool, depth - 1); });
  const int right = count_leaves(pool, depth - 1);
  return left.get() + right;
}

Nanoseconds fork_join() {
  ThreadPool pool = make_pool();
  return time_per_item(tree_nodes / 2, [&] {
    require_count(pool.run([&] { return count_leaves(pool, tree_depth); }).get(), tree_leaves);
  });
}

Nanoseconds action_block_tree() {
  ThreadPool pool = make_pool();
  const auto visit = [](int depth, Descendants<int>& descendants) {
    if (depth == 0) return;
    descendants.add(depth - 1);
    descendants.add(depth - 1);
  };
  return time_per_item(tree_nodes, [&] {
    ActionBlock<int> block(pool, visit, {.max_parallelism = workers});
    block.send(tree_depth).wait();
    block.complete();
    block.completion().get();
    require_count(static_cast<std::int64_t>(block.stats().completed), tree_nodes);
  });
}

Nanoseconds idle_start() {
  ThreadPool pool = make_pool();
  return time_idle_start([&](auto item) { pool.post(item); });
}

/// Queues `depth` items behind held workers, then lets them drain.
void fill_and_drain(ThreadPool& pool, int depth) {
  std::latch held(workers);
  std::latch filled(1);
  Countdown done(workers + depth);
  for (int i = 0; i < workers; ++i) {
    pool.post([&] {
      held.count_down();
      filled.wait();
      done.signal();
    });
  }
  held.wait();
  for (int i = 0; i < depth; ++i) pool.post([&done] { done.signal(); });
  filled.count_down();
  done.wait();
}

constexpr int deepest_queue = 1'000'000;

template <int depth>
Nanoseconds queue_depth() {
  // With room to grow, the pool would replace the held workers and the queue would never fill.
  ThreadPool pool({.min_threads = workers, .max_threads = workers});
  return time_per_item(deepest_queue, [&] {
    for (int queued = 0; queued < deepest_queue; queued += depth) fill_and_drain(pool, depth);
  });
}

template <int count>
Nanoseconds lanes() {
  ThreadPool pool = make_pool();
  std::vector<Lane> lanes;
  lanes.reserve(count);
  for (int i = 0; i < count; ++i) lanes.push_back(pool.lane("lane " + std::to_string(i)));
  std::size_t turn = 0;
  return time_external_submit([&](auto item) { lanes[turn++ % count].post(item); });
}

/// Until the last of 500 sleeps of a second has ended.
Nanoseconds cold_burst() {
  constexpr int sleepers = 500;
  return median_of(3, [] {
    Countdown done(sleepers);
    ThreadPool pool = make_pool();
    return time_of([&] {
      for (int i = 0; i < sleepers; ++i) {
        pool.post([&done] {
          std::this_thread::sleep_for(1s);
          done.signal();
        });
      }
      done.wait();
    });
  });
}

/// The process's CPU time in each second for which 1,000 workers are blocked, undeclared.
Nanoseconds watch_blocked() {
  constexpr int blocked = 1000;
  Countdown arrived(blocked);
  std::latch release(1);
  ThreadPool pool = make_pool();
  for (int i = 0; i < blocked; ++i) {
    pool.post([&] {
      arrived.signal();
      release.wait();
    });
  }
  arrived.wait();
  const Nanoseconds cost = median_of(3, [] {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(1s);
    return std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock() - before);
  });
  release.count_down();
  return cost;
}

}  // namespace

std::vector<Measure> poolwatch_measures() {
  return {{"external_submit", external_submit},
          {"nested_spawn", nested_spawn},
          {"fork_join", fork_join},
          {"action_block_tree", action_block_tree},
          {"idle_start", idle_start},
          {"queue_depth_1x", queue_depth<deepest_queue / 10>},
          {"queue_depth_10x", queue_depth<deepest_queue>},
          {"lanes_1", lanes<1>},
          {"lanes_100", lanes<100>},
          {"cold_burst", cold_burst},
          {"watch_blocked", watch_blocked}};
}

}  // namespace poolwatch::bench
