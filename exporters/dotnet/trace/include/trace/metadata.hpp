#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "trace/region.hpp"

namespace poolwatch::dotnet::trace {

/// The tables that we read, by their numbers in ECMA-335 (II.22) and in the portable PDB.
enum class Table : std::uint8_t {
  type_ref = 0x01,
  type_def = 0x02,
  field = 0x04,
  method_def = 0x06,
  member_ref = 0x0A,
  custom_attribute = 0x0C,
  signature = 0x11,
  assembly = 0x20,
  nested_class = 0x29,
  method_spec = 0x2B,
  document = 0x30,
  method_debug = 0x31,
};

/// A token has a table in its high byte, and a row of it, counted from 1, in the others.
constexpr Table table_of(std::uint32_t token) { return static_cast<Table>(token >> 24); }
constexpr std::uint32_t row_of(std::uint32_t token) { return token & 0xFFFFFF; }
constexpr std::uint32_t token_of(Table table, std::uint32_t row) {
  return static_cast<std::uint32_t>(table) << 24 | row_of(row);
}

/// ECMA-335's compressed integer: big-endian, with its length in its first bits.
struct Packed {
  std::uint32_t value;
  int bits;

  explicit Packed(Bytes& bytes);

  /// The sign is in the lowest bit.
  std::int64_t as_signed() const { return (value >> 1) - (std::int64_t{value & 1} << (bits - 1)); }
};

/// A view of the tables and heaps of an assembly or a portable PDB. Each member throws FormatError.
class Metadata {
 public:
  static constexpr std::size_t longest_name = 1024;

  explicit Metadata(const Region& root);

  std::uint32_t rows(Table table) const { return layout(table).rows; }
  bool has(std::uint32_t token) const;

  /// A column of the token's row, counted from 0. One that refers to a row gives that row's token.
  std::uint32_t cell(std::uint32_t token, std::size_t column) const;
  /// What the cell refers to in the heap of names, or in that of blobs.
  std::string_view name(std::uint32_t token, std::size_t column) const;
  Bytes blob(std::uint32_t token, std::size_t column) const { return blob_at(cell(token, column)); }
  Bytes blob_at(std::uint32_t index) const;
  /// The operand of an `ldstr`, as UTF-8.
  std::string literal(std::uint32_t token) const;

  /// The last row whose cell is at most `value`, in a table that is sorted by that column. Else row 0.
  std::uint32_t last_up_to(Table table, std::size_t column, std::uint32_t value) const;

  /// Empty in an assembly.
  const Region& pdb_stream() const { return pdb_; }

 private:
  static constexpr std::size_t table_count = 64;
  static constexpr std::size_t most_columns = 9;

  struct Layout {
    std::uint32_t rows = 0;
    std::uint64_t start = 0;
    std::uint8_t row_bytes = 0;
    std::array<std::uint8_t, most_columns + 1> column_starts{};
  };

  void read_layouts();
  std::size_t column_bytes(char kind, std::uint8_t wide_heaps) const;
  const Layout& layout(Table table) const;

  Region tables_;
  Region names_;
  Region literals_;
  Region blobs_;
  Region pdb_;
  std::array<Layout, table_count> layouts_{};
};

}  // namespace poolwatch::dotnet::trace
