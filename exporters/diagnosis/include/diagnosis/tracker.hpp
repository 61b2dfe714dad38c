#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "diagnosis/adjustments.hpp"
#include "diagnosis/episodes.hpp"
#include "diagnosis/history.hpp"
#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

/// A line for the log: the verdict changed, or the process stood still.
struct Notice {
  bool is_warning = false;
  std::string message{};
};

/// What the samples say of the present.
struct Findings {
  Time time{};  ///< Of the last sample.
  Diagnosis diagnosis{};
  double cpu_percent = 0;
  double completed_per_second = 0;
  std::vector<double> completed_per_second_by_lane{};
  std::deque<Adjustment> adjustments{};
  EpisodeTotals episodes{};
  std::uint64_t pauses = 0;
};

/// What they say of the past.
struct Timeline {
  Time time{};  ///< Of the last sample.
  std::deque<Point> history{};
  std::deque<Episode> episodes{};
};

/// Everything that is derived from one pool's samples, in bounded memory.
class Tracker {
 public:
  /// A gap between samples this long means that the whole process was stopped.
  static constexpr std::chrono::seconds shortest_pause{2};

  Tracker(Sample first, Duration wait_threshold);

  std::vector<Notice> add(Sample sample);

  Verdict verdict() const { return diagnosis_.verdict; }
  Findings findings() const;
  Timeline timeline() const;

 private:
  const Sample& a_second_before(Time time) const;
  void derive(Sample& sample) const;

  Duration wait_threshold_;
  std::vector<Sample> recent_;
  Diagnosis diagnosis_;
  History history_;
  EpisodeLog episodes_;
  AdjustmentLog adjustments_;
  Time resumed_{};
  std::uint64_t pauses_ = 0;
};

}  // namespace poolwatch::exporters
