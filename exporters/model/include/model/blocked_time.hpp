#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "model/time.hpp"

/// Time that workers have spent blocked, summed over the workers. It is estimated from stacks.
namespace poolwatch {
inline namespace model {

struct BlockedAtSite {
  std::string site{};  ///< As it is shown. Empty if unknown, and "other" for those that found no room.
  WaitKind kind = WaitKind::other;
  Duration time{};
};

struct BlockedInStack {
  std::vector<Site> frames{};  ///< Innermost first.
  WaitKind kind = WaitKind::other;
  Duration time{};
  std::int64_t sightings = 0;  ///< How often a capture found a worker there.
};

}  // namespace model
}  // namespace poolwatch
