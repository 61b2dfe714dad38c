#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// Keeps a cost, measured in time, to a share of all time. A cost is known only afterwards, so it is paid off
/// before the next may be incurred.
class Budget {
 public:
  /// One part in `parts`. Up to `credit` may be spent at once after a quiet time.
  explicit Budget(int parts, Duration credit = {}) : parts_(parts), credit_(credit) {}

  bool allows(trace::Instant now) const { return now + credit_ * parts_ >= paid_off_at_; }
  void spend(trace::Instant now, Duration cost) {
    paid_off_at_ = std::max(paid_off_at_, now) + cost * parts_;
  }

  /// Calls the job, and spends the processor time that it takes.
  auto spend_cpu_on(trace::Instant now, const auto& job) {
    const Duration before = thread_cpu_time();
    auto result = job();
    spend(now, thread_cpu_time() - before);
    return result;
  }

  static Duration thread_cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  }

 private:
  int parts_;
  Duration credit_;
  trace::Instant paid_off_at_{};
};

}  // namespace poolwatch::dotnet::live
