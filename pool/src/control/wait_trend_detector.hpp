#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "control/census.hpp"
#include "control/convoy_evidence.hpp"

namespace poolwatch::control {

/// Finds convoys by their waits. In a queue that grows, *every* wait is longer than the ones before. A rise
/// in load, a heavy tail or a cold cache leaves the shortest waits as they were, and a dependency that gets
/// slower all at once lengthens them only once.
///
/// It compares the last three windows of time. The right length depends on the work, so it keeps windows of
/// many lengths, each twice the one before.
class WaitTrendDetector {
 public:
  /// A lane that has a limit is left out.
  std::vector<ConvoyEvidence> step(Duration elapsed, const Census& census, std::span<const LaneLimit> limits);

  /// What one lane, or several together, did in one window.
  struct Window {
    Waits waits{};
    double queuer_seconds = 0;
    Waits first_half{};  ///< None in the finest windows.
  };
  /// The oldest first.
  using Trend = std::array<Window, 3>;

 private:
  struct Scale {
    std::vector<Window> open{};  ///< By lane, as `trends` is.
    std::vector<Trend> trends{};
    Duration open_for{};
    bool is_half_full = false;
  };

  void close_window(std::size_t index, const Census& census, std::vector<ConvoyEvidence>& found);
  void forget(std::size_t lane);

  /// From 25 ms to about 25 s.
  std::array<Scale, 11> scales_{};
};

}  // namespace poolwatch::control
