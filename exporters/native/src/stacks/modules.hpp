#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "stacks/kernel.hpp"

namespace poolwatch::native {

/// A module is the program or a shared library.
enum class ModuleKind : std::uint8_t {
  system,  ///< In the system's folder of libraries. Its debug information is never read.
  other,
  program,
};

ModuleKind kind_of(Dwfl_Module* module);

struct Symbol {
  const char* name = nullptr;
  MemoryAddress start = 0;
  std::uint64_t size = 0;
};

/// A libdw session over the modules that were loaded when it was made. It opens each when first asked about.
class Modules {
 public:
  /// Throws std::runtime_error.
  Modules();

  /// False once a library has been loaded or unloaded.
  bool are_current() const;

  Dwfl* session() const { return session_.get(); }
  /// Null if there is none.
  Dwfl_Module* at(MemoryAddress address) const { return dwfl_addrmodule(session(), address); }
  /// The function that holds the address. This searches the whole symbol table.
  std::optional<Symbol> symbol_at(MemoryAddress address) const;

 private:
  std::uint64_t loads_and_unloads_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
};

}  // namespace poolwatch::native
