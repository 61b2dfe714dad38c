#include "model/thinning.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace poolwatch::inline model {
namespace {

int gravity(Verdict verdict) {
  if (verdict == Verdict::unknown) return 2;
  return is_unhealthy(verdict) ? 3 : static_cast<int>(verdict == Verdict::compensating);
}

void keep_peaks(Point& peaks, const Point& point) {
  const auto keep = [&](auto... figure) { ((peaks.*figure = std::max(peaks.*figure, point.*figure)), ...); };
  keep(&Point::oldest_queued_age, &Point::queued, &Point::threads, &Point::min_threads, &Point::max_threads,
       &Point::completed_per_second, &Point::cpu_percent, &Point::latency_p50, &Point::latency_p99);
  if (point.workers) {
    const WorkerStates kept = peaks.workers.value_or(WorkerStates());
    peaks.workers = {std::max(kept.running, point.workers->running),
                     std::max(kept.blocked, point.workers->blocked)};
  }
  if (gravity(point.verdict) > gravity(peaks.verdict)) peaks.verdict = point.verdict;
}

}  // namespace

std::chrono::seconds step_for(Duration span) {
  using namespace std::chrono_literals;
  constexpr std::array<std::chrono::seconds, 9> short_steps{1s, 2s, 5s, 10s, 20s, 30s, 1min, 2min, 5min};
  constexpr std::chrono::minutes long_unit{10};
  // The first and the last step may each be a part of one.
  const Duration least = span / (most_points - 2);
  const auto* found = std::ranges::lower_bound(short_steps, std::chrono::ceil<std::chrono::seconds>(least));
  return found != short_steps.end() ? *found : (least / long_unit + 1) * long_unit;
}

Time step_start(Time time, std::chrono::seconds step) { return time - time.time_since_epoch() % step; }

std::deque<Point> thinned(const std::deque<Point>& points, std::chrono::seconds step) {
  std::map<Time, Point> steps;
  for (const Point& point : points) {
    keep_peaks(steps.try_emplace(step_start(point.time, step), point).first->second, point);
  }
  std::deque<Point> kept;
  for (const auto& [start, peaks] : steps) kept.emplace_back(peaks).time = start;
  return kept;
}

}  // namespace poolwatch::inline model
