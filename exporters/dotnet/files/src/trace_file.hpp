#pragma once

#include <filesystem>
#include <istream>

#include "files/explain.hpp"

namespace poolwatch::dotnet::files {

/// Reads the trace twice, since the names of its methods come only at its end. Throws FileError.
Account explain_trace(const std::filesystem::path& file, std::istream& bytes, const ExplainOptions& options);

}  // namespace poolwatch::dotnet::files
