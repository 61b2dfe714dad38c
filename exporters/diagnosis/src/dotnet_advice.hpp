#pragma once

#include <optional>

#include "advice.hpp"
#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// What to change in a .NET service for good, and what carries its load until then. Nothing where the advice
/// is the same as for any pool.
std::optional<Advice> advise_dotnet(const Evidence& evidence, Verdict verdict);

}  // namespace poolwatch::diagnosis
