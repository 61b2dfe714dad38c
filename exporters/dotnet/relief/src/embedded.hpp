#pragma once

#include <string_view>

namespace poolwatch::dotnet::relief {

/// The two files that the build puts into the program.
std::string_view assembly_bytes();
std::string_view loader_bytes();

}  // namespace poolwatch::dotnet::relief
