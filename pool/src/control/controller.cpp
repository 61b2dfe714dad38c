#include "control/controller.hpp"

#include "control/adaptive_policy.hpp"
#include "control/dotnet_policy.hpp"

namespace poolwatch::control {
namespace {

constexpr Discipline adaptive_discipline{
    .serves_lanes_fairly = true,
    .has_stand_ins = true,
    .keeps_minimum = true,
    .reserve = 2,  // So that a slow request on another route does not take the only one.
    .examines_waits = true,
    // It adds threads in milliseconds, so it needs a maximum that a machine can run.
    .default_max_threads = 1024,
};

constexpr Discipline dotnet_discipline{.reads_process_cpu = true, .default_max_threads = 32767};

Controller controller_of(auto policy) {
  return [policy = std::move(policy)](const Census& census) mutable { return policy.step(census); };
}

}  // namespace

Discipline discipline_of(Policy policy) {
  return policy == Policy::adaptive ? adaptive_discipline : dotnet_discipline;
}

Controller make_controller(const ControllerSettings& settings) {
  if (settings.policy == Policy::adaptive) return controller_of(AdaptivePolicy());
  return controller_of(DotnetPolicy({.processors = settings.processors,
                                     .cooperative_blocking = settings.policy == Policy::dotnet,
                                     .seed = settings.seed},
                                    settings.min_threads));
}

}  // namespace poolwatch::control
