#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "diagnosis/history.hpp"
#include "diagnosis/sample.hpp"
#include "model/episode.hpp"

namespace poolwatch::diagnosis {

/// Gives each new episode its id, which is higher than the last. If empty, a source's episodes count from 1.
using NextEpisodeId = std::function<std::uint64_t()>;

/// A sample that comes this much later than it was due means that the whole process was stopped.
inline constexpr std::chrono::seconds shortest_pause{2};

/// Takes an episode's times from the samples' symptoms, since the verdict lags and misses a short stall. The
/// verdict only keeps an episode open: one spell of an unhealthy verdict is never two episodes.
class EpisodeLog {
 public:
  static constexpr std::size_t capacity = 100;
  static constexpr std::size_t points_before = 20;
  static constexpr std::size_t max_points_during = 40;
  /// This much calm ends an episode, once the verdict agrees; for a slow source, two periods.
  static constexpr std::chrono::seconds calm{1};

  explicit EpisodeLog(NextEpisodeId next_id = {}) : next_id_(std::move(next_id)) {}

  /// For each new sample, which is the last of `recent` and is also given as a point with the verdict.
  void add(const Samples& recent, const Rules& rules, Point point);
  /// The next sample does not follow on from the last, so an episode that is open is cut off.
  void interrupt();
  void shift(std::chrono::seconds step);

  const std::deque<Episode>& episodes() const { return episodes_; }
  const EpisodeTotals& totals() const { return totals_; }

 private:
  /// Whether a sample shows the cause, and then how bad it is.
  using Rank = std::pair<bool, double>;

  /// The sample that shows a symptom best.
  struct Moment {
    Rank rank{};
    Diagnosis diagnosis{};
    std::string description{};
    std::shared_ptr<const Stacks> stacks{};
    Circumstances circumstances{};
  };

  /// What is known only while an episode lasts.
  struct Progress {
    ByVerdict<Duration> votes{};
    ByVerdict<Moment> worst{};
    std::map<Site, Duration> led_for{};  ///< How long each held the largest group of blocked workers.
    Peaks peaks{};  ///< Also of the calm since its end, which belongs to it if it goes on.
    bool is_counted = false;
    std::size_t first_point_during = 0;
    std::size_t stride = 1;  ///< One sample in so many is kept.
    std::size_t samples = 0;
  };

  static Rank rank_of(const Sample& sample);
  void tally_largest_group(const Sample& sample);
  /// A sentence on a line that led for much of the episode, but is not named at its worst moment. Else empty.
  std::string other_cause(const Moment& shown, Duration length) const;

  bool is_open() const { return !episodes_.empty() && episodes_.back().ongoing; }
  bool is_over(Time now, Verdict verdict, const Rules& rules) const;
  void open(const Sample& sample);
  void extend(Episode& episode, const Samples& recent, const Rules& rules);
  void keep_point(Episode& episode, const Point& point);
  void close(Episode& episode);
  void count_once(const Episode& episode);

  NextEpisodeId next_id_;
  std::deque<Episode> episodes_;
  std::deque<Point> last_points_;
  Progress progress_;
  EpisodeTotals totals_;
};

}  // namespace poolwatch::diagnosis
