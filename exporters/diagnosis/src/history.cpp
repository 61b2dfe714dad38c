#include "diagnosis/history.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace poolwatch::exporters {
namespace {

/// Of the requests between two totals, interpolated within its bucket as Prometheus does.
std::optional<float> quantile(double share, const RequestDurations& before, const RequestDurations& after) {
  auto counts = after.counts;
  std::ranges::transform(after.counts, before.counts, counts.begin(), std::minus());
  double rank = share * std::reduce(counts.begin(), counts.end(), 0.0);
  if (rank == 0) return std::nullopt;

  double lower = 0;
  for (std::size_t i = 0; i < RequestDurations::bounds.size(); ++i) {
    const auto count = static_cast<double>(counts[i]);
    if (rank <= count) return std::lerp(lower, RequestDurations::bounds[i], rank / count);
    rank -= count;
    lower = RequestDurations::bounds[i];
  }
  return lower;
}

/// A chart of one moment a second would miss what happens in between.
void keep_busiest(Point& kept, const Point& other) {
  if (other.running + other.blocked >= kept.running + kept.blocked) {
    kept.running = other.running;
    kept.blocked = other.blocked;
    kept.idle = other.idle;
  }
  kept.queued = std::max(kept.queued, other.queued);
  kept.oldest_queued_age = std::max(kept.oldest_queued_age, other.oldest_queued_age);
}

}  // namespace

Point History::add(const Sample& sample, Verdict verdict) {
  using std::chrono::floor;
  using std::chrono::seconds;
  const bool second_ended = busiest_ && floor<seconds>(sample.time) > floor<seconds>(busiest_->time);
  if (second_ended) {
    latency_p50_ = quantile(0.5, requests_before_, sample.requests);
    latency_p99_ = quantile(0.99, requests_before_, sample.requests);
    requests_before_ = sample.requests;
  }

  const Stats& pool = sample.pool;
  const Point point{.time = sample.time,
                    .oldest_queued_age = pool.oldest_queued_age,
                    .queued = pool.queued,
                    .running = pool.running,
                    .blocked = pool.blocked,
                    .idle = pool.idle,
                    .min_threads = pool.min_threads,
                    .max_threads = pool.max_threads,
                    .completed_per_second = static_cast<float>(sample.completed_per_second),
                    .cpu_percent = static_cast<float>(sample.cpu_percent),
                    .latency_p50 = latency_p50_,
                    .latency_p99 = latency_p99_,
                    .verdict = verdict};
  if (second_ended) end_second(point);
  if (second_ended || !busiest_) busiest_ = point;
  keep_busiest(*busiest_, point);
  return point;
}

void History::end_second(const Point& last) {
  Point& point = points_.emplace_back(last);
  keep_busiest(point, *busiest_);
  point.time = std::chrono::floor<std::chrono::seconds>(last.time);
  while (points_.front().time <= points_.back().time - length) points_.pop_front();
}

}  // namespace poolwatch::exporters
