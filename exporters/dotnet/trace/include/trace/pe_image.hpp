#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/region.hpp"

namespace poolwatch::dotnet::trace {

/// The container of a managed DLL. Each member throws FormatError.
/// https://learn.microsoft.com/windows/win32/debug/pe-format
class PeImage {
 public:
  enum class Layout {
    file,    ///< As on disk. The runtime also maps a DLL that has only IL this way.
    loaded,  ///< Each section at its relative address, as the runtime maps precompiled code.
  };
  enum class DebugEntry : std::uint32_t { code_view = 2, embedded_pdb = 17 };

  explicit PeImage(Region bytes, Layout layout = Layout::file);

  /// From that relative address to the end of its section.
  Region at(std::uint32_t address) const;
  /// Where in the file that relative address is, if it is in a section.
  std::optional<std::uint64_t> file_offset(std::uint64_t address) const;
  /// What a relative address and a size, as the format pairs them, point to. Empty if the size is 0.
  Region directory(Bytes address_and_size) const;

  Region metadata() const;
  /// The header of the precompiled code. Empty if there is only IL.
  Region native_header() const;
  std::optional<Region> debug_data(DebugEntry type) const;

 private:
  struct Section {
    std::uint32_t address;
    std::uint32_t size;
    std::uint32_t file_offset;
  };

  const Section* section_with(std::uint64_t address) const;
  Region cli_header() const;

  Region bytes_;
  Layout layout_;
  Region directories_;
  std::vector<Section> sections_;
};

}  // namespace poolwatch::dotnet::trace
