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

}  // namespace poolwatch::diagnosis
