#include "trace/pdb.hpp"

#include <limits>

namespace poolwatch::dotnet::trace {
namespace {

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

PortablePdb::PortablePdb(std::string_view file) : metadata_(Region(file)) {
  if (metadata_.pdb_stream().size() < 16) throw FormatError("it is not a portable PDB");
}

std::string PortablePdb::path_of(std::uint32_t document) const {
  constexpr std::size_t longest_path = 4096;
  Bytes parts = metadata_.blob(token_of(Table::document, document), 0);
  const char separator = parts.read<char>();
  std::string path;
  while (!parts.empty()) {
    Bytes part = metadata_.blob_at(Packed(parts).value);
    if (path.size() + part.size() > longest_path) throw FormatError("a file's name is too long");
    path += part.take(part.size());
    if (!parts.empty() && separator != '\0') path += separator;
  }
  return path;
}

std::optional<SourceLine> PortablePdb::line_at(std::uint32_t method_token, std::uint32_t il_offset) const {
  const std::uint32_t row = token_of(Table::method_debug, method_token);
  if (!metadata_.has(row)) return std::nullopt;
  const std::uint32_t document = row_of(metadata_.cell(row, 0));
  Bytes encoded = metadata_.blob(row, 1);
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
