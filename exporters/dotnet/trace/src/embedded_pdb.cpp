#define ZLIB_CONST
#include <zlib.h>

#include "trace/pdb.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// https://learn.microsoft.com/windows/win32/debug/pe-format
Bytes debug_directory(const Bytes& file) {
  constexpr std::size_t header_pointer_at = 0x3C;
  constexpr std::uint16_t pe32_plus = 0x20B;
  constexpr std::size_t debug_entry_at = std::size_t{6} * 8;
  constexpr std::size_t section_bytes = 40;

  Bytes header = file.at(file.at(header_pointer_at).u32());
  if (header.take(4) != std::string_view("PE\0\0", 4)) throw FormatError("it is not an assembly");
  const int section_count = header.at(2).u16();
  const Bytes optional_header = header.at(20);
  Bytes sections = optional_header.at(header.at(16).u16());

  const Bytes directories = optional_header.at(optional_header.at(0).u16() == pe32_plus ? 112 : 96);
  Bytes entry = directories.at(debug_entry_at);
  const std::uint32_t address = entry.u32();
  const std::uint32_t size = entry.u32();
  for (int left = section_count; left > 0; --left) {
    Bytes section = Bytes(sections.take(section_bytes)).at(12);
    const std::uint32_t start = section.u32();
    const std::uint32_t length = section.u32();
    if (address >= start && address - start < length) {
      return Bytes(file.at(section.u32()).at(address - start).take(size));
    }
  }
  return Bytes();
}

std::string inflate_pdb(Bytes packed) {
  constexpr std::size_t best_ratio = 1032;  // Of deflate. So a few bytes cannot make us allocate 64 MiB.
  if (packed.take(4) != "MPDB") throw FormatError("the embedded PDB lacks its signature");
  const std::size_t size = packed.u32();
  if (size > most_pdb_bytes) throw FormatError("the embedded PDB is larger than 64 MiB");
  if (size > packed.size() * best_ratio) throw FormatError("the embedded PDB is cut short");

  std::string pdb(size, '\0');
  const std::string_view input = packed.take(packed.size());
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(pdb.data());
  stream.avail_out = static_cast<uInt>(pdb.size());
  const bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                        inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  if (!is_whole) throw FormatError("the embedded PDB is damaged");
  return pdb;
}

}  // namespace

std::optional<std::string> embedded_pdb(std::string_view assembly) {
  constexpr std::size_t entry_bytes = 28;
  constexpr std::uint32_t embedded_pdb_type = 17;
  const Bytes file(assembly);
  for (Bytes entries = debug_directory(file); !entries.empty();) {
    const Bytes entry(entries.take(entry_bytes));
    if (entry.at(12).u32() != embedded_pdb_type) continue;
    return inflate_pdb(Bytes(file.at(entry.at(24).u32()).take(entry.at(16).u32())));
  }
  return std::nullopt;
}

}  // namespace poolwatch::dotnet::trace
