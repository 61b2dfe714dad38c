#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "trace/metadata.hpp"

namespace poolwatch::dotnet::trace {

/// Of a PDB, also once inflated, and of an assembly that embeds one. That of Roslyn's C# compiler has 3 MiB.
inline constexpr std::size_t most_pdb_bytes = std::size_t{64} << 20;

struct SourceLine {
  std::string path{};  ///< On the machine that built it.
  int line = 0;

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

/// A view of a portable PDB. Each member throws FormatError.
/// https://github.com/dotnet/runtime/blob/main/docs/design/specs/PortablePdb-Metadata.md
class PortablePdb {
 public:
  explicit PortablePdb(std::string_view file);

  /// 16 bytes that the assembly of the same build has too.
  std::string_view guid() const { return metadata_.pdb_stream().read(0, 16).take(16); }

  /// The statement that holds that offset of the method's IL, or its first if the offset is before all.
  std::optional<SourceLine> line_at(std::uint32_t method_token, std::uint32_t il_offset) const;

 private:
  std::string path_of(std::uint32_t document) const;

  Metadata metadata_;
};

/// The portable PDB inside an assembly that was built with `DebugType` `embedded`. Throws FormatError.
std::optional<std::string> embedded_pdb(std::string_view assembly);

}  // namespace poolwatch::dotnet::trace
