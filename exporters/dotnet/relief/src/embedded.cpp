#include "embedded.hpp"

#define EMBED(name, path)                                                                           \
  asm(".pushsection .rodata\n" #name "_begin:\n.incbin \"" path "\"\n" #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]

EMBED(relief_assembly, ASSEMBLY_FILE);
EMBED(relief_loader, LOADER_FILE);

namespace poolwatch::dotnet::relief {

std::string_view assembly_bytes() { return {&relief_assembly_begin[0], &relief_assembly_end[0]}; }
std::string_view loader_bytes() { return {&relief_loader_begin[0], &relief_loader_end[0]}; }

}  // namespace poolwatch::dotnet::relief
