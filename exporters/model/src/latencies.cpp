#include "model/latencies.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace poolwatch {
inline namespace model {

Latencies& Latencies::operator+=(const Latencies& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
  return *this;
}

std::optional<float> Latencies::quantile_since(const Latencies& before, double share) const {
  auto added = counts_;
  std::ranges::transform(counts_, before.counts_, added.begin(), std::minus());
  std::partial_sum(added.begin(), added.end(), added.begin());
  if (added.back() == 0) return std::nullopt;

  const auto rank = static_cast<std::uint32_t>(std::ceil(share * added.back()));
  const auto bucket = static_cast<std::size_t>(std::ranges::lower_bound(added, rank) - added.begin());
  const std::size_t shift = std::max<std::size_t>(bucket / buckets_per_doubling, 1) - 1;
  const double middle = static_cast<double>(bucket - shift * buckets_per_doubling) + 0.5;
  return std::ldexp(middle, static_cast<int>(shift)) / 1e6;
}

}  // namespace model
}  // namespace poolwatch
