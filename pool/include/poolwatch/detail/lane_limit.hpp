#pragma once

#include "poolwatch/detail/scheduling.hpp"

namespace poolwatch::detail {

/// Whether the lane's limit is one that the pool discovered and that may be a mistake. Work that it holds
/// back may have nothing else to wait for. Any thread may ask.
bool is_limit_in_doubt(const LaneState& lane);

}  // namespace poolwatch::detail
