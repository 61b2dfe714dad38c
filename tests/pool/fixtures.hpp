#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "os/processor_hints.hpp"
#include "pool.hpp"
#include "poolwatch/thread_pool.hpp"
#include "support/lane_stats.hpp"
#include "support/waiting.hpp"

namespace poolwatch::testing {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A pool of exactly so many workers.
inline Options fixed(Policy policy, int threads) {
  return {.policy = policy, .min_threads = threads, .max_threads = threads};
}

inline ThreadPool pool_with(Options options, detail::TestOverrides overrides) {
  return detail::Access::adopt<ThreadPool>(*new detail::Pool(std::move(options), std::move(overrides)));
}

/// Computes, as far as the kernel can tell, until the condition holds.
template <class Condition>
void spin_until(Condition condition) {
  while (!condition()) os::relax();
}

/// Values from any thread, in the order in which they came.
template <class T>
class Journal {
 public:
  void add(T value) {
    const std::lock_guard lock(mutex_);
    values_.push_back(std::move(value));
  }

  std::vector<T> read() const {
    const std::lock_guard lock(mutex_);
    return values_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> values_;
};

/// Keeps the messages of one kind of event.
inline auto keep(Event::Kind kind, Journal<std::string>& messages) {
  return [kind, &messages](const Event& event) {
    if (event.kind == kind) messages.add(event.message);
  };
}

class EveryPolicy : public ::testing::TestWithParam<Policy> {};

}  // namespace poolwatch::testing
