#pragma once

#include <string>

#include "model/stacks.hpp"

namespace poolwatch::diagnosis {

/// The change to C# code that ends such a wait, in whole sentences.
std::string dotnet_cure(const WaitsFor& wait);

}  // namespace poolwatch::diagnosis
