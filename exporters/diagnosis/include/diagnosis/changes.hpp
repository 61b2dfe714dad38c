#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/changes.hpp"
#include "model/observation.hpp"

namespace poolwatch::diagnosis {

/// For the first observation of an incarnation.
std::string describe_start(const Observation& pool, bool is_restart);

/// Read off two observations, so that it does not matter who set the limits. Nothing if they are the same.
std::optional<std::string> describe_new_limits(const Observation& before, const Observation& after);

/// Tells of a relief's beginning and end. Its minimum moves all the time, so a move is told only once it has
/// doubled or halved.
class ReliefAnnouncer {
 public:
  std::optional<std::string> announce(const Observation& pool);

 private:
  std::optional<Relief> told_;
  bool has_observed_ = false;
};

}  // namespace poolwatch::diagnosis
