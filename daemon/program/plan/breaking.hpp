#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace poolwatch::plan {

/// The traffic at which the scenario, with its own minimum, stops meeting the target, and what is to blame.
/// `capacities` are the scenario's, the busiest first.
Breaking find_breaking(const simulator::Scenario& scenario, const std::vector<Capacity>& capacities,
                       bool meets_target_today, Trials& trials);

}  // namespace poolwatch::plan
