#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "poolwatch/stats.hpp"

namespace poolwatch::detail {

/// A Histogram that any thread may add to.
class LiveHistogram {
 public:
  void record(std::chrono::nanoseconds time) {
    const double seconds = std::chrono::duration<double>(time).count();
    const auto* bound =
        std::ranges::find_if(Histogram::bounds, [&](double upper) { return seconds <= upper; });
    counts_[bound - Histogram::bounds.begin()].fetch_add(1);
    nanoseconds_.fetch_add(time.count());
  }

  Histogram read() const {
    Histogram histogram{.sum = std::chrono::nanoseconds(nanoseconds_.load())};
    std::ranges::copy(counts_, histogram.counts.begin());
    return histogram;
  }

 private:
  std::atomic<std::int64_t> nanoseconds_ = 0;
  std::array<std::atomic<std::uint64_t>, Histogram::bounds.size() + 1> counts_{};
};

}  // namespace poolwatch::detail
