#include "model/thinning.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "model/series.hpp"

namespace poolwatch {
inline namespace model {
namespace {

int severity(Verdict verdict) {
  if (verdict == Verdict::healthy) return 0;
  if (verdict == Verdict::compensating) return 1;
  return verdict == Verdict::unknown ? 2 : 3;
}

int active_in(const Point& point) { return point.workers ? point.workers->active() : 0; }

void keep_peaks(Point& peaks, const Point& point) {
  const int most_active = std::max(active_in(peaks), active_in(point));
  for (const Series& series : all_series()) {
    const auto [get, set] = series.access;
    const std::optional<double> value = get(point);
    if (set != nullptr && value && value > get(peaks)) set(peaks, *value);
  }
  // The two states peak at different moments, so the sum of their peaks could exceed the threads that
  // existed.
  if (peaks.workers) peaks.workers->running = most_active - peaks.workers->blocked;
  if (severity(point.verdict) > severity(peaks.verdict)) peaks.verdict = point.verdict;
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

}  // namespace model
}  // namespace poolwatch
