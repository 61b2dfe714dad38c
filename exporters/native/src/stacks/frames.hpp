#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "stacks/debug_info.hpp"
#include "stacks/modules.hpp"

namespace poolwatch::native {

/// How sure it is that a frame is the user's own code, from least to most.
enum class Ownership : std::uint8_t {
  library,
  unknown_module,  ///< No line, in a shared library that is not the system's.
  program,         ///< No line, in the program, which may have libraries linked into it.
  users_line,
};

struct Frame {
  Site site{};
  Ownership ownership = Ownership::library;
  std::string path{};  ///< Of its source file; empty with no debug information.
};

/// The functions at one address of code: those inlined there, innermost first, and the one that holds them.
std::vector<Frame> frames_at(MemoryAddress address, const Modules& modules, DebugInfo& debug_info);

/// The source file of the program's main(), which shows where the project is. Empty with no debug
/// information.
std::string find_path_of_main(const Modules& modules, DebugInfo& debug_info);

}  // namespace poolwatch::native
