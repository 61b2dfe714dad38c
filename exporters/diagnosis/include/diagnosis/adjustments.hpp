#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>

#include "diagnosis/sample.hpp"

namespace poolwatch::exporters {

/// A change of the goal, or of a lane's limit.
struct Adjustment {
  Time time{};
  std::optional<std::string> lane{};
  int from = 0;
  int to = 0;
  std::string reason{};
};

using ReasonCounts = decltype(Observation::adjustments);

/// Read off the differences between samples, so that it needs no hook in the pool and a burst costs nothing.
class AdjustmentLog {
 public:
  static constexpr std::size_t capacity = 50;

  /// With the first observation of an incarnation.
  void begin(const Observation& pool);
  void add(const Sample& before, const Sample& after);
  void shift(std::chrono::seconds step);

  const std::deque<Adjustment>& adjustments() const { return adjustments_; }

 private:
  void follow_goal(const Sample& sample);
  void append(Adjustment adjustment);

  // As of the last change that was explained.
  std::optional<int> goal_;
  ReasonCounts reasons_;
  std::deque<Adjustment> adjustments_;
};

}  // namespace poolwatch::exporters
