#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "address_space.hpp"

namespace poolwatch::dotnet::memory {

/// The runtime's record of a method. Each member throws FormatError, also where the records do not agree.
/// https://github.com/dotnet/runtime/blob/main/docs/design/datacontracts/RuntimeTypeSystem.md
class MethodDesc {
 public:
  MethodDesc(AddressSpace& space, int major_version, std::uint64_t address);

  bool is_dynamic() const { return is_dynamic_; }
  /// Of a dynamic method.
  std::string dynamic_name() const;

  /// Of the others.
  std::uint32_t token() const { return token_; }
  MappedAssembly assembly() const;

 private:
  std::uint64_t module() const;
  std::uint32_t type_row() const;

  AddressSpace& space_;
  const ProcessMemory& memory_;
  int major_version_;
  std::uint64_t address_;
  bool is_dynamic_ = false;
  std::uint32_t token_ = 0;
  std::uint64_t method_table_ = 0;  ///< The canonical one, if its type is generic.
};

}  // namespace poolwatch::dotnet::memory
