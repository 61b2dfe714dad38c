#pragma once

#include <algorithm>
#include <chrono>

namespace poolwatch::dotnet {

/// Keeps a cost, measured in time, to a share of all time. A cost is known only afterwards, so it is paid off
/// before the next may be incurred.
class Budget {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// One part in `parts`. Up to `credit` may be spent at once after a quiet time.
  explicit Budget(int parts, std::chrono::nanoseconds credit = {}) : parts_(parts), credit_(credit) {}

  bool allows(Time now) const { return now + credit_ * parts_ >= paid_off_at_; }
  void spend(Time now, std::chrono::nanoseconds cost) {
    paid_off_at_ = std::max(paid_off_at_, now) + cost * parts_;
  }

 private:
  int parts_;
  std::chrono::nanoseconds credit_;
  Time paid_off_at_{};
};

}  // namespace poolwatch::dotnet
