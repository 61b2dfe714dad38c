#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

/// A change of the goal, or of a lane's limit.
struct Adjustment {
  Time time{};
  std::optional<std::string> lane{};
  int from = 0;
  int to = 0;
  std::string_view reason{};
};

/// Read off the differences between samples, so that it needs no hook in the pool and a burst costs nothing.
class AdjustmentLog {
 public:
  static constexpr std::size_t capacity = 50;

  void add(const Sample& before, const Sample& after);

  const std::deque<Adjustment>& adjustments() const { return adjustments_; }

 private:
  void append(Adjustment adjustment);

  std::deque<Adjustment> adjustments_;
};

}  // namespace poolwatch::exporters
