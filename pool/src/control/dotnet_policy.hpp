#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "control/census.hpp"
#include "control/cooperative_blocking.hpp"
#include "control/hill_climbing.hpp"
#include "control/server_items.hpp"
#include "control/starvation_gate.hpp"

namespace poolwatch::control {

/// The policies `dotnet` and `dotnet-framework`; docs/rehearsal.md describes their rules.
///
/// .NET's workers call into its controller. Ours do not, so that an item pays nothing for the policy: what
/// they would have reported is inferred from the difference between two censuses.
class DotnetPolicy {
 public:
  struct Settings {
    int processors = 1;
    bool cooperative_blocking = true;
    std::uint32_t seed = 0;
  };

  DotnetPolicy(Settings settings, int min_threads);

  /// Changes the goal for one reason at most. A second change that is due waits for the next census.
  Decision step(const Census& census);

 private:
  // Each rule returns whether it changed the goal.
  bool apply_limits(const Census& census);
  bool follow_idle_exits(const Census& census);
  bool cover_declared_waits(const Census& census);
  bool relieve_starvation(const Census& census);

  void climb(const Census& census);
  bool decide(const Decision& decision);
  int floor(const Census& census) const;
  bool suspended() const { return blocking_ && blocking_->delaying(); }

  Decision decision_;
  StarvationGate gate_;
  std::optional<CooperativeBlocking> blocking_;
  HillClimbing climber_;
  ServerItems server_items_;

  int threads_ = 0;
  std::uint64_t completed_ = 0;
  /// At first, the time of the sample that a .NET service takes while it starts, before its first request.
  Duration measuring_since_ = -std::chrono::milliseconds(300);
  std::uint64_t completed_before_measuring_ = 0;
};

}  // namespace poolwatch::control
