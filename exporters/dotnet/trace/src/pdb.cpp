#include "trace/pdb.hpp"

#include <array>
#include <limits>

namespace poolwatch::dotnet::trace {
namespace {

/// ECMA-335's compressed integer: big-endian, with its length in its first bits.
struct Packed {
  std::uint32_t value;
  int bits;

  explicit Packed(Bytes& bytes) : value(bytes.u8()), bits(value < 0x80 ? 7 : value < 0xC0 ? 14 : 29) {
    for (int more = bits / 8; more > 0; --more) value = value << 8 | bytes.u8();
    value &= (1U << bits) - 1;
  }

  /// The sign is in the lowest bit.
  std::int64_t as_signed() const { return (value >> 1) - (std::int64_t{value & 1} << (bits - 1)); }
};

std::uint32_t read_index(Bytes& row, std::size_t bytes) { return bytes == 2 ? row.u16() : row.u32(); }

/// A stream's name is padded with NULs to a multiple of 4.
std::string read_stream_name(Bytes& bytes) {
  std::string name;
  while (!name.ends_with('\0')) name += bytes.take(4);
  return name.substr(0, name.find('\0'));
}

/// Walks the sequence points of a method: where in its IL each statement begins.
struct SequencePoints {
  Bytes rest;
  std::uint32_t document;
  std::uint64_t il_offset = 0;
  std::int64_t line = 0;
  bool is_first = true;
  bool has_line = false;

  /// Moves to the next point that is not hidden.
  bool next() {
    while (!rest.empty()) {
      const std::uint32_t il_step = Packed(rest).value;
      if (il_step == 0 && !is_first) {
        document = Packed(rest).value;
        continue;
      }
      is_first = false;
      il_offset += il_step;
      const std::uint32_t lines = Packed(rest).value;
      const std::uint32_t columns = Packed(rest).value;
      if (lines == 0 && columns == 0) continue;

      const Packed start_line(rest);
      [[maybe_unused]] const Packed start_column(rest);
      line = has_line ? line + start_line.as_signed() : start_line.value;
      has_line = true;
      if (line < 1 || line > std::numeric_limits<int>::max()) throw FormatError("a line is out of range");
      return true;
    }
    return false;
  }
};

}  // namespace

PortablePdb::PortablePdb(std::string_view file) {
  const Bytes whole(file);
  Bytes root = whole;
  if (root.take(4) != "BSJB") throw FormatError("it is not a portable PDB");
  root.skip(8);
  root.skip(root.u32());  // The version, as text.
  root.skip(2);
  for (int left = root.u16(); left > 0; --left) {
    Bytes start = whole.at(root.u32());
    Bytes stream(start.take(root.u32()));
    const std::string name = read_stream_name(root);
    if (name == "#Pdb") guid_ = stream.take(16);
    if (name == "#Blob") blobs_ = stream;
    if (name == "#~") read_tables(stream);
  }
}

void PortablePdb::read_tables(Bytes stream) {
  constexpr std::size_t document_table = 0x30;
  constexpr std::size_t method_table = 0x31;
  const std::uint8_t wide_heaps = stream.at(6).u8();
  const std::uint64_t present = stream.at(8).u64();
  if (present % (std::uint64_t{1} << document_table) != 0) throw FormatError("it has an assembly's tables");

  stream.skip(24);
  std::array<std::uint64_t, 64> rows{};
  for (std::size_t table = 0; table < rows.size(); ++table) {
    if (present >> table & 1) rows[table] = stream.u32();
  }
  guid_index_bytes_ = wide_heaps & 2 ? 4 : 2;
  blob_index_bytes_ = wide_heaps & 4 ? 4 : 2;
  document_index_bytes_ = rows[document_table] > 0xFFFF ? 4 : 2;
  documents_ = Bytes(stream.take(rows[document_table] * document_row_bytes()));
  methods_ = Bytes(stream.take(rows[method_table] * method_row_bytes()));
}

Bytes PortablePdb::blob(std::uint32_t index) const {
  Bytes start = blobs_.at(index);
  return Bytes(start.take(Packed(start).value));
}

std::string PortablePdb::path_of(std::uint32_t document) const {
  constexpr std::size_t longest_path = 4096;
  Bytes row = documents_.at(std::uint64_t{document - 1} * document_row_bytes());
  Bytes parts = blob(read_index(row, blob_index_bytes_));
  const char separator = parts.read<char>();
  std::string path;
  while (!parts.empty()) {
    Bytes part = blob(Packed(parts).value);
    if (path.size() + part.size() > longest_path) throw FormatError("a file's name is too long");
    path += part.take(part.size());
    if (!parts.empty() && separator != '\0') path += separator;
  }
  return path;
}

std::optional<SourceLine> PortablePdb::line_at(std::uint32_t method_token, std::uint32_t il_offset) const {
  const std::size_t row_number = method_token & 0xFFFFFF;
  if (row_number == 0 || row_number > methods_.size() / method_row_bytes()) return std::nullopt;
  Bytes row = methods_.at((row_number - 1) * method_row_bytes());
  const std::uint32_t document = read_index(row, document_index_bytes_);
  Bytes encoded = blob(read_index(row, blob_index_bytes_));
  if (encoded.empty()) return std::nullopt;

  [[maybe_unused]] const Packed local_signature(encoded);
  const std::uint32_t first_document = document != 0 ? document : Packed(encoded).value;
  SequencePoints points{encoded, first_document};
  if (!points.next()) return std::nullopt;
  SequencePoints found = points;
  while (points.next() && points.il_offset <= il_offset) found = points;
  return SourceLine{path_of(found.document), static_cast<int>(found.line)};
}

}  // namespace poolwatch::dotnet::trace
