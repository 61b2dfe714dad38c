#pragma once

#include <mutex>

#include "budget.hpp"

namespace poolwatch::dotnet::live {

/// The processor time that we spend on the evidence of all processes together. One process in trouble stays
/// within it. While it is overdrawn, each gets its evidence less often, but none goes without. Any thread may
/// use it.
class SharedBudget {
 public:
  static SharedBudget& of_all_targets() {
    static SharedBudget shared;
    return shared;
  }

  bool is_overdrawn(trace::Instant now) const {
    const std::scoped_lock lock(mutex_);
    return !budget_.allows(now);
  }

  /// Calls the job, and spends the processor time that it takes.
  auto spend_cpu_on(trace::Instant now, const auto& job) {
    const Duration before = Budget::thread_cpu_time();
    auto result = job();
    const Duration cost = Budget::thread_cpu_time() - before;
    const std::scoped_lock lock(mutex_);
    // The spending is not stopped, so a debt would otherwise grow for as long as an incident lasts.
    if (budget_.allows(now + longest_debt)) budget_.spend(now, cost);
    return result;
  }

 private:
  static constexpr std::chrono::seconds longest_debt{10};

  mutable std::mutex mutex_;
  Budget budget_{50, std::chrono::milliseconds(100)};  ///< 2% of one processor.
};

}  // namespace poolwatch::dotnet::live
