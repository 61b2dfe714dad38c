#pragma once

#include <vector>

#include "model/observation.hpp"
#include "poolwatch/detail/resource_state.hpp"
#include "poolwatch/detail/workers.hpp"

namespace poolwatch::native {

/// The units that one lane took at one site.
struct HolderGroup {
  detail::ResourceState::Claim oldest{};
  int count = 0;
};

/// Largest first, and of equals the oldest.
std::vector<HolderGroup> group_holders(const std::vector<detail::ResourceState::Claim>& holders);

/// The lane and the line that asked.
Place place_of(const detail::ResourceState::Claim& claim);

WaitKind wait_kind_of(ResourceKind kind);

/// The named resources that are shown with the pool, in order of name.
std::vector<ResourceObservation> observe_resources(detail::PoolId pool);

}  // namespace poolwatch::native
