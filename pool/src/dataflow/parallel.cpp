#include "poolwatch/parallel.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "scheduler/basics.hpp"

namespace poolwatch::detail {
namespace {

/// One parallel loop. Each participant queues one more helper, so it grows only as fast as workers come free.
///
/// It counts ended iterations, not helpers, so the caller never waits for a helper that is still queued. Such
/// a helper finds nothing to claim, and never touches the caller's body.
class Loop : public std::enable_shared_from_this<Loop> {
 public:
  Loop(LaneState& default_lane, std::uint64_t count, const LoopChunk& chunk, int max_parallelism,
       std::source_location origin)
      : default_lane_(default_lane),
        count_(count),
        chunk_(chunk),
        max_parallelism_(max_parallelism),
        origin_(origin),
        unfinished_count_(count) {}

  void run_as_caller() {
    queue_helper();
    for (std::uint64_t size = 1; run_chunk(size);) {
    }
    all_finished_.task().wait();
    if (has_failed_) std::rethrow_exception(std::exchange(first_error_, nullptr));
  }

 private:
  /// Long enough to hide the cost of claiming a chunk, and short enough to keep the participants even.
  static constexpr std::chrono::microseconds chunk_time{50};

  void queue_helper() {
    if (participants_ == max_parallelism_ || count_ - next_ < 2) return;
    ++participants_;
    const auto join = [self = shared_from_this()] {
      self->queue_helper();
      self->help();
    };
    spawn(default_lane_, make_item(join, origin_));
  }

  void help() {
    for (std::uint64_t size = 1; run_chunk(size);) {
      if (!should_yield()) continue;
      return resume(*running_lane(default_lane_),
                    make_item([self = shared_from_this()] { self->help(); }, origin_));
    }
  }

  /// Claims and runs up to `size` iterations, and sets the size to try next. False if none were left.
  bool run_chunk(std::uint64_t& size) {
    std::uint64_t first = next_;
    do {
      if (first == count_) return false;
      // The last iterations may be the slow ones, so leave most of what remains to the others.
      const std::uint64_t share = (count_ - first) / 4 / static_cast<std::uint64_t>(participants_);
      size = std::max<std::uint64_t>(std::min(size, share), 1);
    } while (!next_.compare_exchange_weak(first, first + size));

    const auto start = Clock::now();
    std::uint64_t finished = size;
    try {
      chunk_(first, first + size, has_failed_);
    } catch (...) {
      if (!has_failed_.exchange(true)) first_error_ = std::current_exception();
      finished += count_ - next_.exchange(count_);
    }
    size = Clock::now() - start < chunk_time ? size * 2 : size / 2;
    if (unfinished_count_.fetch_sub(finished) == finished) all_finished_.set_value();
    return true;
  }

  LaneState& default_lane_;
  const std::uint64_t count_;
  const LoopChunk& chunk_;
  const int max_parallelism_;
  const std::source_location origin_;
  std::atomic<int> participants_ = 1;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr first_error_;
  Promise<> all_finished_;

  // Written for every chunk, so kept off the line that every iteration reads.
  alignas(cache_line) std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> unfinished_count_;
};

}  // namespace

void run_loop(ThreadPool& pool, std::uint64_t count, const LoopChunk& chunk, ParallelOptions options,
              std::source_location where) {
  if (options.max_parallelism < 0) {
    throw std::invalid_argument("poolwatch: a loop's max_parallelism must be positive, or 0 for no limit");
  }
  if (count == 0) return;
  std::make_shared<Loop>(Access::state(pool.default_lane()), count, chunk, options.max_parallelism, where)
      ->run_as_caller();
}

}  // namespace poolwatch::detail
