#include "method_desc.hpp"

#include <bit>
#include <utility>

namespace poolwatch::dotnet::memory {
namespace {

/// Offsets in a MethodTable.
constexpr std::size_t second_flags_at = 8;
constexpr std::size_t virtual_count_at = 12;
constexpr std::size_t module_at = 24;
constexpr std::size_t class_or_canonical_at = 40;

std::string read_c_string(const ProcessMemory& memory, std::uint64_t address) {
  std::string text = memory.read_up_to(address, trace::Metadata::longest_name + 1);
  const std::size_t end = text.find('\0');
  if (end == std::string::npos) throw trace::FormatError("a name has no end");
  text.resize(end);
  return text;
}

std::uint64_t canonical_method_table(const ProcessMemory& memory, std::uint64_t table) {
  constexpr std::size_t table_in_class_at = 16;
  if (const std::uint64_t link = memory.pointer(table + class_or_canonical_at); link % 8 != 0)
    table = link / 8 * 8;
  if (memory.pointer(memory.pointer(table + class_or_canonical_at) + table_in_class_at) != table) {
    throw trace::FormatError("a class does not point back to its method table");
  }
  return table;
}

}  // namespace

// MethodDescs lie in a chunk, whose header has their type and the high bits of their tokens.
MethodDesc::MethodDesc(AddressSpace& space, int major_version, std::uint64_t address)
    : space_(space), memory_(space.memory()), major_version_(major_version), address_(address) {
  constexpr std::size_t chunk_header_bytes = 24;
  constexpr std::uint32_t token_half = 0xFFF;
  constexpr std::uint16_t kind_mask = 7;
  constexpr std::uint16_t dynamic_kind = 7;

  const std::string own_bytes = memory_.read_up_to(address, 8);
  const trace::Bytes own(own_bytes);
  const std::size_t words_into_chunk = own.at(2).u8();
  const std::string chunk_bytes =
      memory_.read_up_to(address - 8 * words_into_chunk - chunk_header_bytes, chunk_header_bytes);
  const trace::Bytes chunk(chunk_bytes);
  if (words_into_chunk > chunk.at(16).u8()) throw trace::FormatError("a method is outside its chunk");

  is_dynamic_ = (own.at(6).u16() & kind_mask) == dynamic_kind;
  token_ = trace::token_of(trace::Table::method_def,
                           (chunk.at(18).u16() & token_half) << 12 | (own.at(0).u16() & token_half));
  method_table_ = canonical_method_table(memory_, chunk.at(0).u64());
}

std::string MethodDesc::dynamic_name() const {
  return read_c_string(memory_, memory_.pointer(address_ + (major_version_ == 8 ? 24 : 32)));
}

// On .NET 8 the field is the module that loaded the type. Where another defines it, that is in an optional
// slot. The first two such slots are in the fixed part, and the others follow the pointers to the virtual
// methods.
std::uint64_t MethodDesc::module() const {
  constexpr unsigned has_module_slot = 0x10;
  constexpr std::size_t first_slot_at = 48;
  const unsigned flags = memory_.read<std::uint16_t>(method_table_ + second_flags_at);
  if (major_version_ > 8 || (flags & has_module_slot) == 0) return memory_.pointer(method_table_ + module_at);

  const unsigned slots_before = flags & (has_module_slot - 1);
  std::size_t slot = slots_before == 2 ? 0 : std::popcount(slots_before);
  if (slot >= 2) slot += (memory_.read<std::uint16_t>(method_table_ + virtual_count_at) + 7) / 8;
  return memory_.pointer(method_table_ + first_slot_at + 8 * slot);
}

std::uint32_t MethodDesc::type_row() const {
  return memory_.read<std::uint32_t>(method_table_ + second_flags_at) >> (major_version_ == 8 ? 16 : 8);
}

// A Module's fields move with each version. One of the first points to the assembly's name in its metadata.
MappedAssembly MethodDesc::assembly() const {
  constexpr std::size_t searched_bytes = 512;
  const std::string fields = memory_.read_up_to(module(), searched_bytes);
  for (trace::Bytes words(fields); !words.empty();) {
    const std::uint64_t word = words.u64();
    auto mapped = space_.assembly_at(word);
    if (!mapped || read_c_string(memory_, word) != mapped->assembly.name()) continue;
    if (trace::row_of(mapped->assembly.type_of(token_)) != type_row()) {
      throw trace::FormatError("the metadata has the method in another type");
    }
    return std::move(*mapped);
  }
  throw trace::FormatError("a module has no file");
}

}  // namespace poolwatch::dotnet::memory
