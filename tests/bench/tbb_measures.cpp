#include <array>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "measures.hpp"

namespace poolwatch::bench {
namespace {

/// For work from outside: the posting thread is not one of the workers.
class WorkersOnly {
 public:
  template <class Item>
  void post(Item item) {
    arena_.enqueue(item);
  }

 private:
  tbb::global_control threads_{tbb::global_control::max_allowed_parallelism, workers + 1};
  tbb::task_arena arena_{workers, /*reserved_for_masters=*/0};
};

/// For work that the caller waits for: oneTBB makes it one of the workers.
template <class Work>
Nanoseconds with_caller_as_worker(Work work) {
  return tbb::task_arena(workers).execute(work);
}

Nanoseconds external_submit() {
  WorkersOnly arena;
  return time_external_submit([&](auto item) { arena.post(item); });
}

Nanoseconds nested_spawn() {
  return with_caller_as_worker([] {
    tbb::task_group group;
    return time_nested_spawn([&](auto child) { group.run(child); }, [&] { group.wait(); });
  });
}

int count_leaves(int depth) {
  if (depth == 0) return 1;
  int left = 0;
  int right = 0;
  tbb::parallel_invoke([&] { left = count_leaves(depth - 1); }, [&] { right = count_leaves(depth - 1); });
  return left + right;
}

Nanoseconds fork_join() {
  return with_caller_as_worker([] {
    return time_per_item(tree_nodes / 2, [] { require_count(count_leaves(tree_depth), tree_leaves); });
  });
}

Nanoseconds feeder_tree() {
  const auto visit = [](int depth, tbb::feeder<int>& feeder) {
    if (depth == 0) return;
    feeder.add(depth - 1);
    feeder.add(depth - 1);
  };
  std::array roots{tree_depth};
  return with_caller_as_worker(
      [&] { return time_per_item(tree_nodes, [&] { tbb::parallel_for_each(roots, visit); }); });
}

Nanoseconds idle_start() {
  WorkersOnly arena;
  return time_idle_start([&](auto item) { arena.post(item); });
}

}  // namespace

std::vector<Measure> tbb_measures() {
  return {{"external_submit", external_submit},
          {"nested_spawn", nested_spawn},
          {"fork_join", fork_join},
          {"action_block_tree", feeder_tree},
          {"idle_start", idle_start}};
}

}  // namespace poolwatch::bench
