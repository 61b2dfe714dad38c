#pragma once

#include "os/futex.hpp"

namespace poolwatch::detail {

/// Wakes one listener. Ringing costs a single load unless it is the first ring since the listener last asked.
class Doorbell {
 public:
  void ring() {
    if (state_.load() != rung && state_.exchange(rung) == listening) os::wake_all(state_);
  }

  /// Whether it has rung since the last call.
  bool answer() { return state_.exchange(quiet) == rung; }

  /// Returns at once if it has rung since answer().
  void listen(os::Deadline deadline) {
    std::uint32_t expected = quiet;
    if (state_.compare_exchange_strong(expected, listening)) os::wait_while(state_, listening, deadline);
  }

 private:
  static constexpr std::uint32_t quiet = 0, listening = 1, rung = 2;
  os::Futex state_ = quiet;
};

}  // namespace poolwatch::detail
