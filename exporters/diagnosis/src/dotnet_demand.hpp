#pragma once

#include <optional>

#include "demand.hpp"
#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// The minimum that would carry the load of a starved .NET pool. It errs high, since the runtime makes
/// threads only for work that waits. Nothing where its connections are unknown, as in a file: the queue alone
/// would give too little.
std::optional<Demand> estimate_dotnet_demand(const Evidence& evidence);

}  // namespace poolwatch::diagnosis
