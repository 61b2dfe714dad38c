#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/blocked_time.hpp"

namespace poolwatch::formats {

struct BlockedInSource {
  std::string source{};
  std::vector<BlockedInStack> stacks{};
};

/// A pprof profile with the sample types of Go's block profile, not yet compressed. Each sample has the
/// labels `pool` and `kind`.
std::string block_profile(std::span<const BlockedInSource> sources, Time now);

}  // namespace poolwatch::formats
