#pragma once

#include <filesystem>

namespace poolwatch::dotnet::relief {

/// Writes the assembly as a file for DOTNET_STARTUP_HOOKS. A file that is there is replaced and not
/// overwritten, which would kill a process that has it loaded. Throws std::system_error.
void save_hook(const std::filesystem::path& path);

}  // namespace poolwatch::dotnet::relief
