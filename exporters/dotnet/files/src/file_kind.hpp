#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace poolwatch::dotnet::files {

enum class FileKind : std::uint8_t { trace, text };

/// By its first bytes. Throws FileError, with its name, for a kind that people may take for a trace.
FileKind kind_of(const std::filesystem::path& file, std::string_view first_bytes);

}  // namespace poolwatch::dotnet::files
