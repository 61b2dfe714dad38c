#pragma once

#include <optional>

#include "control/census.hpp"

namespace poolwatch::control {

/// .NET's answer to declared waits: one more worker for each that is blocked. The first few come at once,
/// the rest ever more slowly, down to four a second. They are taken back as soon as the waits end.
class CooperativeBlocking {
 public:
  explicit CooperativeBlocking(int processors) : processors_(processors) {}

  /// The goal that would make up for every declared wait.
  static int target(const Census& census);

  /// Returns the new goal.
  int adjust(const Census& census, int goal);

  /// While it waits to add a worker, .NET suspends starvation detection and hill climbing.
  bool delaying() const { return delay_ends_.has_value(); }

 private:
  int take_back(int goal, int wanted);
  int add(const Census& census, int goal, bool delay_served);

  int processors_;
  int last_target_ = 0;
  int added_ = 0;  ///< How much this rule has added to the goal, and may take back.
  std::optional<Duration> delay_ends_;
};

}  // namespace poolwatch::control
