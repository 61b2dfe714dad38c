#pragma once

#include <cstdint>
#include <optional>

#include "control/cooperative_blocking.hpp"
#include "control/hill_climbing.hpp"
#include "control/sample.hpp"
#include "control/starvation_gate.hpp"

namespace poolwatch::control {

/// The policies `dotnet` and `dotnet-framework`; docs/dotnet.md describes their rules.
///
/// .NET's workers call into its controller. Ours do not, so that an item pays nothing for the policy: what
/// they would have reported is inferred from the difference between two samples.
class DotnetPolicy {
 public:
  struct Settings {
    int processors = 1;
    bool cooperative_blocking = true;
    std::uint32_t seed = 0;
  };

  DotnetPolicy(Settings settings, int min_threads);

  /// Changes the goal for one reason at most. A second change that is due waits for the next sample.
  Decision step(const Sample& sample);

 private:
  // Each rule returns whether it changed the goal.
  bool obey_limits(const Sample& sample);
  bool follow_idle_exits(const Sample& sample);
  bool cover_declared_waits(const Sample& sample);
  bool relieve_starvation(const Sample& sample);

  void climb(const Sample& sample);
  bool decide(const Decision& decision);
  int floor(const Sample& sample) const;
  bool suspended() const { return blocking_ && blocking_->delaying(); }

  Decision decision_;
  StarvationGate gate_;
  std::optional<CooperativeBlocking> blocking_;
  HillClimbing climber_;

  int threads_ = 0;
  std::uint64_t completed_ = 0;
  Duration measuring_since_{};
  std::uint64_t completed_before_measuring_ = 0;
};

}  // namespace poolwatch::control
