#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <string>
#include <vector>

#include "stacks/kernel.hpp"

namespace poolwatch::native {

/// A line of a function, as the debug information spells it.
struct SourceLine {
  std::string function{};  ///< Empty unless it is inlined: the symbol table names the others.
  std::string path{};
  int line = 0;
};

/// Reads DWARF. For one libdw session.
class DebugInfo {
 public:
  /// The line at the address, and then each line at which that was inlined. Empty with no debug information.
  std::vector<SourceLine> lines_at(Dwfl_Module* module, MemoryAddress address);

 private:
  /// The functions that are inlined at the address, innermost first.
  std::vector<Dwarf_Die> inlined_at(Dwarf_Die& unit, Dwarf_Addr address);

  /// The functions with code, by compilation unit. dwarf_getscopes() would walk the whole unit for each
  /// address, and misses a lambda that g++ describes inside the function that declares it.
  std::map<const void*, std::vector<Dwarf_Die>> functions_;
};

}  // namespace poolwatch::native
