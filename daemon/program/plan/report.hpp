#pragma once

#include <string>

#include "plan/plan.hpp"

namespace poolwatch::plan {

/// For a terminal.
std::string to_text(const Model& model, const Plan& plan);

/// One sentence on why no minimum meets the target.
std::string why_no_minimum(const Model& model, const Plan& plan);

/// The p99 against the minimum, as a bar for each point of the curve.
std::string plot(const Model& model, const Plan& plan);

std::string to_json(const Plan& plan);

}  // namespace poolwatch::plan
