#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>

#include "diagnosis/sample.hpp"
#include "model/changes.hpp"

namespace poolwatch::diagnosis {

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

}  // namespace poolwatch::diagnosis
