#pragma once

#include <cstdint>
#include <optional>

#include "memory/process_memory.hpp"

namespace poolwatch::dotnet::memory {

/// One method's code as the JIT wrote it, with its exception handlers.
struct JittedCode {
  std::uint64_t start = 0;
  std::uint32_t size = 0;
  std::uint64_t method_desc = 0;
  std::uint64_t debug_info = 0;
};

/// The code that has that byte. Nothing in a stub, or over 1 MiB into a method.
std::optional<JittedCode> find_jitted_code(const ProcessMemory& memory, std::uint64_t address);

}  // namespace poolwatch::dotnet::memory
