#include "model/series.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "model/thinning.hpp"

namespace poolwatch {
namespace {

using namespace std::chrono_literals;

TEST(Series, EachIsAbsentUntilItIsSetAndThenReadsBack) {
  for (const Series& series : all_series()) {
    Point point;
    EXPECT_EQ(series.access.get(point), std::nullopt) << series.name;
    if (series.access.set == nullptr) continue;
    series.access.set(point, 125);
    EXPECT_EQ(series.access.get(point), 125) << series.name;
  }
}

TEST(Thinning, KeepsThePeakOfASeriesThatOnlySomePointsHave) {
  const Point peaks = thinned({{.time = Time(1s)},
                               {.time = Time(2s), .gc_pause_percent = 40},
                               {.time = Time(3s), .gc_pause_percent = 10}},
                              10s)
                          .at(0);
  EXPECT_EQ(peaks.gc_pause_percent, 40);
  EXPECT_FALSE(peaks.queued || peaks.workers);
}

TEST(Thinning, NeverShowsMoreWorkersThanWereActiveAtOnce) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::deque<Point> points;
    int most_blocked = 0;
    int most_active = 0;
    for (Time time{}; time < Time(1min); time += 1s) {
      const int active = static_cast<int>(random() % 100);
      const int blocked = static_cast<int>(random() % 100) * active / 100;
      points.push_back({.time = time, .threads = 100, .workers = WorkerStates{active - blocked, blocked}});
      most_blocked = std::max(most_blocked, blocked);
      most_active = std::max(most_active, active);
    }
    for (const auto& coarse : {thinned(points, 1min), thinned(thinned(points, 10s), 1min)}) {
      EXPECT_EQ(coarse.at(0).workers.value().blocked, most_blocked);
      EXPECT_EQ(coarse.at(0).workers.value().active(), most_active);
    }
  }
}

}  // namespace
}  // namespace poolwatch
