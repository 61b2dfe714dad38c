#include "workloads/tree_route.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

#include "poolwatch/action_block.hpp"
#include "poolwatch/asio.hpp"
#include "poolwatch/parallel.hpp"
#include "workloads/category_tree.hpp"
#include "workloads/query.hpp"

#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::program {

class TreeWalk {
 public:
  TreeWalk(ThreadPool& pool, const Request& request)
      : pool_(pool),
        stop_(request.stop_token()),
        parallelism_(query_number<int>(request, "parallelism", 1, 256, 5)),
        wait_per_node_(query_ms(request, 1)),
        tree_(query_number<int>(request, "nodes", CategoryTree::roots, 100'000, 1'000),
              query_number<double>(request, "skew", 0, 1, 0.8),
              query_number<int>(request, "seed", 0, std::numeric_limits<int>::max(), 1)) {}

  /// Every node is a message, so the workers share a large root.
  boost::asio::awaitable<void> with_action_block() {
    const auto action = [this](int node, Descendants<int>& descendants) {
      visit(node, [&](int child) { descendants.add(child); });
    };
    ActionBlock<int> block(pool_, action, {.name = "tree", .max_parallelism = parallelism_});
    for (int root = 0; root < CategoryTree::roots; ++root) {
      if (block.post(root) != SendResult::accepted) throw HttpError(503, "shutting down");
    }
    block.complete();
    co_await async_get(block.completion(), boost::asio::use_awaitable);
  }

  /// Every root is one item, so one worker is left with the large one.
  void with_parallel_loop() {
    std::array<int, CategoryTree::roots> roots{};
    std::iota(roots.begin(), roots.end(), 0);
    parallel_for_each(pool_, roots, [this](int root) { visit_subtree(root); },
                      {.max_parallelism = parallelism_});
  }

  Response report(std::string_view mode) const {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start_;
    std::vector<int> counts;
    counts.reserve(nodes_by_worker_.size());
    for (const auto& worker : nodes_by_worker_) counts.push_back(worker.second);
    std::ranges::sort(counts, std::greater());
    return {.body = fmt::format(R"({{"mode":"{}","nodes":{},"elapsed_ms":{:.1f},"nodes_per_worker":[{}]}})",
                                mode, std::reduce(counts.begin(), counts.end()), elapsed.count(),
                                fmt::join(counts, ",")),
            .content_type = "application/json"};
  }

 private:
  /// A node's children are known only after its wait, as if they came from a database.
  template <class OnChild>
  void visit(int node, OnChild on_child) {
    if (stop_.stop_requested()) return;
    if (wait_per_node_.count() > 0) {
      const BlockingScope waiting;
      std::this_thread::sleep_for(wait_per_node_);
    }
    count_node();
    tree_.for_each_child(node, on_child);
  }

  void visit_subtree(int node) {
    visit(node, [this](int child) { visit_subtree(child); });
  }

  void count_node() {
    const std::lock_guard lock(mutex_);
    ++nodes_by_worker_[std::this_thread::get_id()];
  }

  ThreadPool& pool_;
  const std::stop_token stop_;
  const int parallelism_;
  const std::chrono::nanoseconds wait_per_node_;
  const CategoryTree tree_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::map<std::thread::id, int> nodes_by_worker_;
};

boost::asio::awaitable<Response> walk_tree(ThreadPool& pool, const Request& request) {
  const std::string mode = request.query("mode").value_or("block");
  if (mode != "block" && mode != "parallel") {
    throw HttpError(400, "the query parameter mode must be block or parallel");
  }
  TreeWalk walk(pool, request);
  if (mode == "block") {
    co_await walk.with_action_block();
  } else {
    walk.with_parallel_loop();
  }
  co_return walk.report(mode);
}

}  // namespace poolwatch::program
