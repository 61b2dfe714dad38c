#pragma once

#include <cstdint>
#include <functional>

#include "trace/bytes.hpp"

/// The two tables of a ReadyToRun image that say with which runtime function each method begins. Each
/// function throws FormatError.
/// https://github.com/dotnet/runtime/blob/main/docs/design/coreclr/botr/readytorun-format.md
namespace poolwatch::dotnet::memory {

/// The token is 0 for a method that another assembly defines.
using EntryPointHandler = std::function<void(std::uint32_t function, std::uint32_t token)>;

void read_method_entry_points(trace::Bytes section, const EntryPointHandler& handler);
/// Those of generic methods, and of methods of generic types.
void read_instance_entry_points(trace::Bytes section, const EntryPointHandler& handler);

}  // namespace poolwatch::dotnet::memory
