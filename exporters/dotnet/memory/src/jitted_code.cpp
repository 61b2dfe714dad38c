// The word before a method's code points to its RealCodeHeader: four pointers (debug info, exception clauses,
// GC info, MethodDesc), a count, and for the body and each handler three offsets from one base: its start,
// its end and its unwind data. That data follows the code, which ties a header to the place where it was
// found.
#include "jitted_code.hpp"

#include <string>

namespace poolwatch::dotnet::memory {
namespace {

std::optional<JittedCode> code_with_header(const ProcessMemory& memory, std::uint64_t start,
                                           std::uint64_t header) {
  constexpr std::size_t functions_at = 36;
  constexpr std::size_t function_bytes = 12;
  constexpr std::uint32_t most_functions = 4096;
  constexpr std::uint8_t unwind_version_with_handlers = 0x19;

  const std::string content = memory.read_up_to(header, functions_at + function_bytes);
  if (content.size() < functions_at + function_bytes) return std::nullopt;
  trace::Bytes fields(content);
  JittedCode code{.start = start, .debug_info = fields.u64()};
  fields.skip(16);
  code.method_desc = fields.u64();
  const std::uint32_t functions = fields.u32();
  const std::uint32_t begin = fields.u32();
  const std::uint32_t body_end = fields.u32();
  const std::uint32_t unwind_data = fields.u32();
  if (!may_be_pointer(code.method_desc) || functions == 0 || functions > most_functions) return std::nullopt;
  if (begin >= body_end || body_end > unwind_data) return std::nullopt;

  try {
    const auto end = memory.read<std::uint32_t>(header + functions_at + (functions - 1) * function_bytes + 4);
    if (end < body_end || end > unwind_data) return std::nullopt;
    if (memory.read<std::uint8_t>(start + (unwind_data - begin)) != unwind_version_with_handlers)
      return std::nullopt;
    code.size = end - begin;
    return code;
  } catch (const trace::FormatError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<JittedCode> find_jitted_code(const ProcessMemory& memory, std::uint64_t address) {
  constexpr std::uint64_t longest_method = std::uint64_t{1} << 20;
  constexpr std::uint64_t page_bytes = 4096;
  constexpr std::uint64_t code_alignment = 4;
  constexpr std::uint64_t pointer_bytes = 8;

  std::string page;
  std::uint64_t page_start = address;
  for (std::uint64_t slot = address / code_alignment * code_alignment - pointer_bytes;
       address - slot < longest_method; slot -= code_alignment) {
    if (slot < page_start) {
      page_start = slot / page_bytes * page_bytes;
      page = memory.read_up_to(page_start, slot - page_start + pointer_bytes);
      if (page.size() < slot - page_start + pointer_bytes) return std::nullopt;
    }
    const std::uint64_t header = trace::Bytes(page).at(slot - page_start).u64();
    if (!may_be_pointer(header)) continue;
    if (const auto code = code_with_header(memory, slot + pointer_bytes, header)) {
      return address - code->start < code->size ? code : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace poolwatch::dotnet::memory
