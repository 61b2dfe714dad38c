#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "diagnosis/history.hpp"
#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

struct Peaks {
  int threads = 0;
  int blocked = 0;
  std::int64_t queued = 0;
  Duration oldest_queued_age{};
  double cpu_percent = 0;
};

/// A spell in which work waited.
struct Episode {
  std::uint64_t id = 0;
  Time start{};  ///< When the first item that waited was queued.
  Time end{};    ///< The last sample in which work waited.
  bool ongoing = true;
  Diagnosis diagnosis{};  ///< Of its commonest symptom, when the wait was longest.
  Peaks peaks{};
  std::vector<Point> points{};
};

struct EpisodeTotals {
  ByVerdict<std::uint64_t> count{};
  ByVerdict<Duration> time{};
};

/// Cuts episodes from the samples' symptoms, not from the verdict, so that a short stall keeps its true
/// times.
class EpisodeLog {
 public:
  static constexpr std::size_t capacity = 100;
  static constexpr std::size_t points_before = 20;
  static constexpr std::size_t max_points_during = 40;
  /// This much calm ends an episode.
  static constexpr std::chrono::seconds calm{1};

  /// For each new sample, which is the last of `recent` and is also given as a point.
  void add(Samples recent, Point point);

  const std::deque<Episode>& episodes() const { return episodes_; }
  const EpisodeTotals& totals() const { return totals_; }

 private:
  /// What is known only while an episode lasts.
  struct Progress {
    ByVerdict<int> votes{};
    ByVerdict<Duration> longest_wait{};
    ByVerdict<Diagnosis> worst_moment{};
    bool is_counted = false;
    std::size_t first_point_during = 0;
    std::size_t stride = 1;  ///< One sample in so many is kept.
    std::size_t samples = 0;
  };

  void open(const Sample& sample);
  void extend(Episode& episode, Samples recent);
  void keep_point(Episode& episode, const Point& point);
  void close(Episode& episode);
  void count_once(const Episode& episode);

  std::deque<Episode> episodes_;
  std::deque<Point> last_points_;
  Progress progress_;
  EpisodeTotals totals_;
};

}  // namespace poolwatch::exporters
