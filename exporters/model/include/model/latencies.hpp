#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace poolwatch {
inline namespace model {

/// Counts of durations, in buckets so narrow that a quantile is within 2%. The exported histograms are far
/// too coarse for that.
class Latencies {
 public:
  void add(std::chrono::nanoseconds duration) {
    const auto micros =
        static_cast<std::uint64_t>(std::clamp<std::int64_t>(duration.count() / 1000, 0, longest));
    const int shift = std::max(static_cast<int>(std::bit_width(micros)) - significant_bits, 0);
    ++counts_[static_cast<std::size_t>(shift) * buckets_per_doubling + (micros >> shift)];
  }

  Latencies& operator+=(const Latencies& other);

  /// In seconds, of the durations that were added since `before` was a copy of this. Nothing if none were.
  std::optional<float> quantile_since(const Latencies& before, double share) const;

 private:
  static constexpr int significant_bits = 6;
  static constexpr std::size_t buckets_per_doubling = 1U << (significant_bits - 1);
  static constexpr int most_bits = 32;  ///< Of a count of microseconds: over an hour.
  static constexpr std::int64_t longest = (std::int64_t{1} << most_bits) - 1;

  /// They wrap, which leaves a difference right.
  std::array<std::uint32_t, (most_bits - significant_bits + 2) * buckets_per_doubling> counts_{};
};

}  // namespace model
}  // namespace poolwatch
