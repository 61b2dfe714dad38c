#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// An estimate of what the load asks of the whole pool.
struct Demand {
  std::int64_t threads = 0;  ///< Enough to end the wait, or with no wait to carry the load.
  std::string basis{};       ///< Ends the sentence "That is an estimate:".
  /// How many times today's work would then be under way. Absent if arrivals only follow answers.
  std::optional<double> growth{};
  /// Whether every item that is queued would then be under way at once.
  bool is_one_for_each_item = false;
};

/// Nothing where the source does not count arrivals, or too little has finished to tell how long work takes.
std::optional<Demand> estimate_demand(const Evidence& evidence);

}  // namespace poolwatch::diagnosis
