#pragma once

#include "os/futex.hpp"

namespace poolwatch::detail {

/// Wakes one waiting thread. Ringing costs a single load, except for the first ring after each reset().
class Doorbell {
 public:
  void ring() {
    if (state_.load() != rung && state_.exchange(rung) == waiting) os::wake_all(state_);
  }

  /// Returns whether it has rung since the last call.
  bool reset() { return state_.exchange(quiet) == rung; }

  /// Returns at once if it has rung since reset().
  void wait(os::Deadline deadline) {
    std::uint32_t expected = quiet;
    if (state_.compare_exchange_strong(expected, waiting)) os::wait_while(state_, waiting, deadline);
  }

 private:
  static constexpr std::uint32_t quiet = 0, waiting = 1, rung = 2;
  os::Futex state_ = quiet;
};

}  // namespace poolwatch::detail
