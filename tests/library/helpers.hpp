#pragma once

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include <gmock/gmock.h>

#include "poolwatch/thread_pool.hpp"
#include "support/lane_stats.hpp"
#include "support/waiting.hpp"

namespace poolwatch::testing {

/// Has every worker that it may have at once, so that no test depends on how the pool grows.
inline ThreadPool pool_of(int workers) {
  return ThreadPool({.min_threads = workers, .max_threads = workers});
}

inline bool is_on_worker() { return detail::worker_index() >= 0; }

inline auto throws_runtime_error(const char* message) {
  return ::testing::ThrowsMessage<std::runtime_error>(::testing::StrEq(message));
}

/// The most threads or messages that were between enter() and leave() at once.
class Overlap {
 public:
  void enter() {
    const int now = ++inside_;
    for (int peak = peak_; now > peak && !peak_.compare_exchange_weak(peak, now);) {
    }
  }
  void leave() { --inside_; }

  /// Stays long enough for others to enter, if they may.
  void linger() {
    enter();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    leave();
  }

  int peak() const { return peak_; }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<int> peak_ = 0;
};

}  // namespace poolwatch::testing
