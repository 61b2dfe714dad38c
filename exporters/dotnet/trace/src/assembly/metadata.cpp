#include "trace/metadata.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace poolwatch::dotnet::trace {
namespace {

/// The columns of each table, eight tables a line. 2 and 4 are numbers of that many bytes; s, g and b
/// are indexes into the heaps of names, GUIDs and blobs; `targets_of` explains the others.
// clang-format off
constexpr std::array<std::string_view, 0x32> schema{
    "2sggg",     "Rss",       "4ssTfm",    "f",         "2sb",       "m",         "422sbp",    "p",
    "22s",       "tT",        "Psb",       "2Kb",       "AUb",       "Hb",        "2Db",       "24t",
    "4f",        "b",         "te",        "e",         "2sT",       "tq",        "q",         "2sb",
    "2mS",       "tMM",       "s",         "b",         "2Fsr",      "4f",        "44",        "4",
    "422224bss", "4",         "444",       "22224bssb", "4a",        "444a",      "4sb",       "44ssI",
    "44sI",      "tt",        "22Os",      "Mb",        "nT",        "",          "",          "",
    "bgbg",      "db",
};
// clang-format on

template <std::uint8_t... tables>
constexpr std::array<std::uint8_t, sizeof...(tables)> one_of{tables...};

/// The tables that a column of that kind may refer to. If there are several, its low bits say which
/// (II.24.2.6).
std::span<const std::uint8_t> targets_of(char kind) {
  constexpr std::uint8_t unused = 0x3F;
  switch (kind) {
    case 't': return one_of<0x02>;
    case 'f': return one_of<0x04>;
    case 'm': return one_of<0x06>;
    case 'p': return one_of<0x08>;
    case 'e': return one_of<0x14>;
    case 'q': return one_of<0x17>;
    case 'r': return one_of<0x1A>;
    case 'a': return one_of<0x23>;
    case 'n': return one_of<0x2A>;
    case 'd': return one_of<0x30>;
    case 'T': return one_of<0x02, 0x01, 0x1B>;                    // TypeDefOrRef
    case 'K': return one_of<0x04, 0x08, 0x17>;                    // HasConstant
    case 'H': return one_of<0x04, 0x08>;                          // HasFieldMarshal
    case 'D': return one_of<0x02, 0x06, 0x20>;                    // HasDeclSecurity
    case 'P': return one_of<0x02, 0x01, 0x1A, 0x06, 0x1B>;        // MemberRefParent
    case 'S': return one_of<0x14, 0x17>;                          // HasSemantics
    case 'M': return one_of<0x06, 0x0A>;                          // MethodDefOrRef
    case 'F': return one_of<0x04, 0x06>;                          // MemberForwarded
    case 'I': return one_of<0x26, 0x23, 0x27>;                    // Implementation
    case 'U': return one_of<unused, unused, 0x06, 0x0A, unused>;  // CustomAttributeType
    case 'R': return one_of<0x00, 0x1A, 0x23, 0x01>;              // ResolutionScope
    case 'O': return one_of<0x02, 0x06>;                          // TypeOrMethodDef
    case 'A':                                                     // HasCustomAttribute
      return one_of<0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0A, 0x00, 0x0E, 0x17, 0x14, 0x11, 0x1A, 0x1B, 0x20,
                    0x23, 0x26, 0x27, 0x28, 0x2A, 0x2C, 0x2B>;
    default: return {};
  }
}

int tag_bits(std::span<const std::uint8_t> targets) {
  return static_cast<int>(std::bit_width(targets.size() - 1));
}

/// A stream's name is padded with NULs to a multiple of 4.
std::string read_stream_name(Bytes& bytes) {
  std::string name;
  while (!name.ends_with('\0')) name += bytes.take(4);
  return name.substr(0, name.find('\0'));
}

Region heap_entry(const Region& heap, std::uint32_t index) {
  Bytes head = heap.read_up_to(index, 4);
  const Packed size(head);
  return heap.part(std::uint64_t{index} + size.bits / 8 + 1, size.value);
}

}  // namespace

Packed::Packed(Bytes& bytes) : value(bytes.u8()), bits(value < 0x80 ? 7 : value < 0xC0 ? 14 : 29) {
  for (int more = bits / 8; more > 0; --more) value = value << 8 | bytes.u8();
  value &= (1U << bits) - 1;
}

Metadata::Metadata(const Region& root) {
  constexpr std::size_t longest_header = 1024;
  Bytes header = root.read_up_to(0, longest_header);
  if (header.take(4) != "BSJB") throw FormatError("it has no .NET metadata");
  header.skip(8);
  header.skip(header.u32());  // The version, as text.
  header.skip(2);
  for (int left = header.u16(); left > 0; --left) {
    const std::uint32_t offset = header.u32();
    const Region stream = root.part(offset, header.u32());
    const std::string name = read_stream_name(header);
    if (name == "#~") tables_ = stream;
    if (name == "#Strings") names_ = stream;
    if (name == "#US") literals_ = stream;
    if (name == "#Blob") blobs_ = stream;
    if (name == "#Pdb") pdb_ = stream;
  }
  read_layouts();
}

void Metadata::read_layouts() {
  Bytes header = tables_.read(0, 24);
  const std::uint8_t wide_heaps = header.at(6).u8();
  const std::uint64_t present = header.at(8).u64();
  std::uint64_t at = header.size();
  for (std::size_t table = 0; table < table_count; ++table) {
    if ((present >> table & 1) == 0) continue;
    layouts_[table].rows = tables_.u32(at);
    if (layouts_[table].rows != row_of(layouts_[table].rows)) throw FormatError("a table has too many rows");
    at += 4;
  }

  for (std::size_t table = 0; table < schema.size(); ++table) {
    Layout& layout = layouts_[table];
    for (std::size_t column = 0; column < schema[table].size(); ++column) {
      layout.row_bytes += column_bytes(schema[table][column], wide_heaps);
      layout.column_starts[column + 1] = layout.row_bytes;
    }
    layout.start = at;
    at += std::uint64_t{layout.rows} * layout.row_bytes;
  }
  if (at > tables_.size()) throw FormatError("the tables are cut short");
}

std::size_t Metadata::column_bytes(char kind, std::uint8_t wide_heaps) const {
  switch (kind) {
    case '2': return 2;
    case '4': return 4;
    case 's': return wide_heaps & 1 ? 4 : 2;
    case 'g': return wide_heaps & 2 ? 4 : 2;
    case 'b': return wide_heaps & 4 ? 4 : 2;
    default: break;
  }
  const auto targets = targets_of(kind);
  const std::uint32_t limit = 0x10000U >> tag_bits(targets);
  return std::ranges::any_of(targets, [&](std::uint8_t table) { return layouts_[table].rows >= limit; }) ? 4
                                                                                                         : 2;
}

const Metadata::Layout& Metadata::layout(Table table) const {
  return layouts_.at(static_cast<std::size_t>(table));
}

bool Metadata::has(std::uint32_t token) const {
  return token >> 24 < schema.size() && row_of(token) >= 1 && row_of(token) <= rows(table_of(token));
}

std::uint32_t Metadata::cell(std::uint32_t token, std::size_t column) const {
  if (!has(token) || column >= schema[token >> 24].size()) throw FormatError("a token names no row");
  const Layout& table = layout(table_of(token));
  const std::uint64_t at =
      table.start + std::uint64_t{row_of(token) - 1} * table.row_bytes + table.column_starts[column];
  const bool is_wide = table.column_starts[column + 1] - table.column_starts[column] == 4;
  const std::uint32_t value = is_wide ? tables_.u32(at) : tables_.u16(at);

  const auto targets = targets_of(schema[token >> 24][column]);
  if (targets.empty()) return value;
  const int bits = tag_bits(targets);
  const std::size_t tag = value & ((1U << bits) - 1);
  if (tag >= targets.size()) throw FormatError("a cell refers to no table");
  return token_of(static_cast<Table>(targets[tag]), value >> bits);
}

std::string_view Metadata::name(std::uint32_t token, std::size_t column) const {
  Bytes bytes = names_.read_up_to(cell(token, column), longest_name + 1);
  const std::string_view text = bytes.take(bytes.size());
  const std::size_t end = text.find('\0');
  if (end == std::string_view::npos) throw FormatError("a name is longer than 1,024 bytes");
  return text.substr(0, end);
}

Bytes Metadata::blob_at(std::uint32_t index) const {
  const Region entry = heap_entry(blobs_, index);
  return entry.read(0, entry.size());
}

std::string Metadata::literal(std::uint32_t token) const {
  const Region entry = heap_entry(literals_, row_of(token));
  const std::size_t size = entry.size() / 2 * 2;  // A byte of flags follows the UTF-16.
  if (size > 2 * longest_name) throw FormatError("a text is longer than 1,024 characters");
  std::string units(entry.read(0, size).take(size));
  units.append(2, '\0');
  return Bytes(units).text();
}

std::uint32_t Metadata::last_up_to(Table table, std::size_t column, std::uint32_t value) const {
  std::uint32_t low = 0;
  for (std::uint32_t high = rows(table); low < high;) {
    const std::uint32_t middle = (low + high + 1) / 2;
    if (cell(token_of(table, middle), column) <= value) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return token_of(table, low);
}

}  // namespace poolwatch::dotnet::trace
