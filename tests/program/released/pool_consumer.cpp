// Uses the released interface of poolwatch::pool.
#undef NDEBUG
#include <atomic>
#include <cassert>
#include <poolwatch/action_block.hpp>
#include <poolwatch/parallel.hpp>
#include <poolwatch/thread_pool.hpp>
#include <vector>

using namespace std::chrono_literals;

namespace {

void use_tasks(poolwatch::ThreadPool& pool) {
  poolwatch::Promise<int> promise;
  pool.post([&] { pool.post_local([&] { promise.set_value(20); }); });
  const poolwatch::Task<int> task = pool.run([&] {
    const poolwatch::BlockingScope waiting;
    return promise.task().get() + 1;
  });
  assert(task.wait_for(1min) && task.is_done() && task.get() == 21);
  const auto is_stoppable = [](const std::stop_token& stop) { return stop.stop_possible(); };
  assert(pool.run_long(is_stoppable, poolwatch::ThreadKind::background).get());
}

void use_lanes(poolwatch::ThreadPool& pool) {
  const poolwatch::Lane reports = pool.lane("reports", {.max_concurrency = 32});
  reports.post([] {});
  assert(reports.run([] { return 7; }).get() == 7);
  assert(reports.set_max_concurrency(4) && pool.find_lane(reports.name()) == reports);
  assert(pool.set_min_threads(8) && pool.set_max_threads(256));

  const poolwatch::Stats stats = pool.stats();
  assert(stats.name == "api" && stats.min_threads == 8 && stats.max_threads == 256);
  assert(stats.threads == stats.running + stats.blocked + stats.idle);
  assert(stats.lanes.at(1).name == "reports" && stats.lanes.at(1).max_concurrency == 4);
}

void use_dataflow(poolwatch::ThreadPool& pool) {
  const auto count_down = [](int depth, poolwatch::Descendants<int>& descendants) {
    if (depth > 0) descendants.add(depth - 1);
  };
  poolwatch::ActionBlock<int> block(pool, count_down, {.name = "walk", .max_parallelism = 2, .capacity = 4});
  assert(block.post(2) == poolwatch::SendResult::accepted);
  assert(block.send(0).get() == poolwatch::SendResult::accepted);
  block.complete();
  block.completion().get();
  assert(block.stats().completed == 4);

  poolwatch::ActionBlock<int> cancelled(pool, count_down), faulted(pool, count_down);
  cancelled.cancel();
  faulted.fault(std::make_exception_ptr(poolwatch::BlockCancelled()));
  assert(cancelled.post(0) == poolwatch::SendResult::cancelled);
  assert(faulted.post(0) == poolwatch::SendResult::faulted);

  std::atomic<int> sum = 0;
  poolwatch::parallel_for(pool, 0, 5, [&](int i) { sum += i; });
  poolwatch::parallel_for_each(pool, std::vector{10, 20}, [&](int n) { sum += n; }, {.max_parallelism = 2});
  assert(sum == 40);
}

}  // namespace

int main() {
  poolwatch::ThreadPool pool({.name = "api",
                              .policy = poolwatch::Policy::adaptive,
                              .min_threads = 2,
                              .max_threads = 64,
                              .idle_timeout = 20s});
  use_tasks(pool);
  use_lanes(pool);
  use_dataflow(pool);
  assert(pool.shutdown(std::chrono::steady_clock::now() + 1min));
}
