#pragma once

#include <vector>

#include "jitted_code.hpp"
#include "trace/code.hpp"

namespace poolwatch::dotnet::memory {

/// From the JIT's compressed debug info, in the order of the native offsets. Empty if the method has none, or
/// one that we cannot read or that takes over 256 KiB.
std::vector<trace::Method::Mapping> read_il_map(const ProcessMemory& memory, int major_version,
                                                const JittedCode& code);

}  // namespace poolwatch::dotnet::memory
