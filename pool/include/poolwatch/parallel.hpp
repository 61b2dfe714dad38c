#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <ranges>
#include <source_location>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "poolwatch/thread_pool.hpp"

namespace poolwatch {

struct ParallelOptions {
  /// How many iterations may run at once, the caller's included. 0: as many as the pool has workers for.
  int max_parallelism = 0;
};

namespace detail {

/// Runs the iterations from `first` up to `last`, for as long as `has_failed` is false.
using LoopChunk =
    std::function<void(std::uint64_t first, std::uint64_t last, const std::atomic<bool>& has_failed)>;

void run_loop(ThreadPool& pool, std::uint64_t count, const LoopChunk& chunk, ParallelOptions options,
              std::source_location where);

template <class Result>
constexpr void require_synchronous_body() {
  static_assert(
      !is_coroutine<Result>,
      "A parallel loop would never start a body that is a coroutine. Use an ActionBlock made with a "
      "poolwatch::Executor.");
}

}  // namespace detail

/// Calls `body(i)` for every i from `first` up to, and without, `last`, and returns when all have ended. The
/// caller takes part, and helpers join as its children, so loops may nest and need no free worker.
///
/// After an exception no further iteration starts, and the first one is rethrown here once the running ones
/// have ended. Throws std::invalid_argument for a negative parallelism, or a negative `first` with an
/// unsigned `last`.
template <std::integral First, std::integral Last, class Body>
void parallel_for(ThreadPool& pool, First first, Last last, Body&& body, ParallelOptions options = {},
                  std::source_location where = std::source_location::current()) {
  using Index = std::common_type_t<First, Last>;
  detail::require_synchronous_body<std::invoke_result_t<Body&, Index>>();
  detail::require_callable(body);
  if (!std::in_range<Index>(first) && std::cmp_less(first, last)) {
    throw std::invalid_argument("poolwatch: parallel_for cannot count from a negative to an unsigned index");
  }
  // Unsigned arithmetic wraps to the right answer even where `last - first` would overflow.
  const auto base = static_cast<std::uint64_t>(first);
  const std::uint64_t count = std::cmp_less(first, last) ? static_cast<std::uint64_t>(last) - base : 0;
  const auto chunk = [&body, base](std::uint64_t from, std::uint64_t to,
                                   const std::atomic<bool>& has_failed) {
    for (; from != to && !has_failed; ++from) std::invoke(body, static_cast<Index>(base + from));
  };
  detail::run_loop(pool, count, chunk, options, where);
}

/// parallel_for() over the elements of a range. An element is never split: for work that unfolds, such as a
/// tree, use an ActionBlock.
template <std::ranges::forward_range Range, class Body>
void parallel_for_each(ThreadPool& pool, Range&& range, Body&& body, ParallelOptions options = {},
                       std::source_location where = std::source_location::current()) {
  detail::require_synchronous_body<std::invoke_result_t<Body&, std::ranges::range_reference_t<Range>>>();
  detail::require_callable(body);
  if constexpr (std::ranges::random_access_range<Range>) {
    const auto visit = [&body, begin = std::ranges::begin(range)](auto i) { std::invoke(body, begin[i]); };
    parallel_for(pool, 0, std::ranges::distance(range), visit, options, where);
  } else {
    std::vector<std::ranges::iterator_t<Range>> positions;
    for (auto it = std::ranges::begin(range); it != std::ranges::end(range); ++it) positions.push_back(it);
    const auto visit = [&body](const auto& position) { std::invoke(body, *position); };
    parallel_for_each(pool, positions, visit, options, where);
  }
}

}  // namespace poolwatch
