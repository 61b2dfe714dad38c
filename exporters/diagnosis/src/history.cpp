#include "diagnosis/history.hpp"

#include <algorithm>

namespace poolwatch::diagnosis {
namespace {

int active_workers(const Point& point) { return point.workers ? point.workers->active() : -1; }

/// A chart of one moment a second would miss what happens in between.
void keep_busiest(Point& kept, const Point& other) {
  if (active_workers(other) >= active_workers(kept) && other.workers) kept.workers = other.workers;
  kept.threads = std::max(kept.threads, other.threads);
  kept.queued = std::max(kept.queued, other.queued);
  kept.oldest_queued_age = std::max(kept.oldest_queued_age, other.oldest_queued_age);
}

}  // namespace

Point History::add(const Sample& sample, Verdict verdict) {
  using std::chrono::floor;
  using std::chrono::seconds;
  const Observation& pool = sample.pool;
  const bool second_ended = busiest_ && floor<seconds>(sample.time) > floor<seconds>(busiest_->time);
  if (pool.http && (second_ended || !busiest_)) {
    const Latencies& latencies = pool.http->latencies;
    latency_p50_ = second_ended ? latencies.quantile_since(latencies_before_, 0.5) : std::nullopt;
    latency_p99_ = second_ended ? latencies.quantile_since(latencies_before_, 0.99) : std::nullopt;
    latencies_before_ = latencies;
  }

  const Point point{.time = sample.time,
                    .oldest_queued_age = pool.oldest_queued_age,
                    .queued = pool.queued,
                    .threads = pool.threads,
                    .workers = pool.workers,
                    .min_threads = pool.min_threads,
                    .max_threads = pool.max_threads,
                    .completed_per_second = sample.completed_per_second,
                    .cpu_percent = sample.cpu_percent,
                    .latency_p50 = latency_p50_,
                    .latency_p99 = latency_p99_,
                    .gc_pause_percent = pool.gc ? pool.gc->pause_percent : std::nullopt,
                    .verdict = verdict};
  if (second_ended) end_second(point, *busiest_);
  if (second_ended || !busiest_) busiest_ = point;
  keep_busiest(*busiest_, point);
  return point;
}

void History::end_second(const Point& last, const Point& busiest) {
  Point& point = points_.emplace_back(last);
  keep_busiest(point, busiest);
  point.time = std::chrono::floor<std::chrono::seconds>(last.time);
  while (points_.front().time <= points_.back().time - length) points_.pop_front();
}

void History::shift(std::chrono::seconds step) {
  for (Point& point : points_) point.time += step;
  if (busiest_) busiest_->time += step;
}

}  // namespace poolwatch::diagnosis
