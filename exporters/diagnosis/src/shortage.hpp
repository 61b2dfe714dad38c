#pragma once

#include <optional>
#include <string>

#include "demand.hpp"
#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// A named resource that runs out before the threads do.
struct Shortage {
  const ResourceObservation* resource = nullptr;  ///< In the last sample of the evidence.
  bool is_full = false;                           ///< If not, it would be once the demand had its threads.
  std::string holder{};                           ///< The lane that held the most; empty if unknown.
};

/// Of several, the one that the culprit waits for or holds.
std::optional<Shortage> find_shortage(const Evidence& evidence, const std::optional<Demand>& demand = {});

}  // namespace poolwatch::diagnosis
