#pragma once

#include "config/config.hpp"

namespace poolwatch::config {

/// Under the .NET policies, fills the pool's limits that are still automatic from the variables that .NET
/// reads, by .NET's rules. What .NET would skip in silence gets a warning.
void apply_dotnet_environment(const Variables& environment, Config& config);

}  // namespace poolwatch::config
