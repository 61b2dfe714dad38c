#include "entry_points.hpp"

#include <bit>

#include "trace/metadata.hpp"

namespace poolwatch::dotnet::memory {
namespace {

using trace::Bytes;
using trace::FormatError;
using trace::Packed;

/// The format's own integer: little-endian, with a low bit set for each further byte.
struct NativeInteger {
  std::uint32_t value = 0;
  int bits = 32;

  explicit NativeInteger(Bytes& bytes) {
    value = bytes.u8();
    const int more = std::countr_one(value);
    if (more > 4) throw FormatError("a number is longer than 32 bits");
    if (more == 4) {
      value = bytes.u32();
      return;
    }
    for (int byte = 1; byte <= more; ++byte) value |= std::uint32_t{bytes.u8()} << 8 * byte;
    value >>= more + 1;
    bits = 7 * (more + 1);
  }

  std::int64_t as_signed() const { return value - (std::int64_t{value >> (bits - 1)} << bits); }
};

/// An entry of a table of offsets that have 1, 2 or 4 bytes each.
std::uint32_t offset_at(const Bytes& table, std::uint32_t width_code, std::uint64_t index) {
  Bytes entry = table.at(index << width_code);
  if (width_code == 0) return entry.u8();
  return width_code == 1 ? entry.u16() : entry.u32();
}

/// Its low bits say whether a list of fixups belongs to it.
std::uint32_t read_function_index(Bytes entry) {
  const std::uint32_t id = NativeInteger(entry).value;
  return id & 1 ? id >> 2 : id >> 1;
}

/// The array is sparse: each block of 16 elements is a binary tree, in which a lone element is a leaf early.
void read_subtree(Bytes node, std::uint32_t first, std::uint32_t count, const EntryPointHandler& handler) {
  const auto report = [&](std::uint32_t element, Bytes entry) {
    handler(read_function_index(entry), trace::token_of(trace::Table::method_def, element + 1));
  };
  if (count == 1) return report(first, node);
  Bytes after = node;
  const std::uint32_t value = NativeInteger(after).value;
  if (value & 1) read_subtree(after, first, count / 2, handler);
  if (value & 2) read_subtree(node.at(value >> 2), first + count / 2, count / 2, handler);
  const std::uint32_t leaf = first / 16 * 16 + (value >> 2);
  if ((value & 3) == 0 && leaf >= first && leaf - first < count) report(leaf, after);
}

/// Reads the signatures of the table of instances, within a budget, as entries may overlap.
class SignatureReader {
 public:
  explicit SignatureReader(std::size_t budget) : budget_(budget) {}

  /// The token of the method, if this assembly defines it.
  std::uint32_t read_method(Bytes& bytes) {
    enum : std::uint32_t { generic = 4, by_slot = 8, by_reference = 0x10, constrained = 0x20 };
    enum : std::uint32_t { has_owner = 0x40, other_module = 0x80 };
    const std::uint32_t flags = number(bytes);
    bool is_own = (flags & (by_slot | by_reference | other_module)) == 0;
    if (flags & other_module) number(bytes);
    if (flags & has_owner) {
      is_own = is_own && !begins_with_module(bytes);
      skip_types(bytes, 1, 0);
    }
    const std::uint32_t row = number(bytes);
    if (flags & generic) skip_types(bytes, number(bytes), 0);
    if (flags & constrained) skip_types(bytes, 1, 0);
    return is_own ? trace::token_of(trace::Table::method_def, row) : 0;
  }

 private:
  /// ECMA-335 II.23.1.16, and from 0x3B the format's own.
  enum Element : std::uint8_t {
    last_primitive = 0x0E,
    pointer = 0x0F,
    reference = 0x10,
    value_type = 0x11,
    class_type = 0x12,
    type_parameter = 0x13,
    array = 0x14,
    instance = 0x15,
    typed_reference = 0x16,
    native_int = 0x18,
    native_unsigned = 0x19,
    function_pointer = 0x1B,
    object = 0x1C,
    vector = 0x1D,
    method_parameter = 0x1E,
    canonical = 0x3E,
    in_module = 0x3F,
  };

  static bool begins_with_module(Bytes type) {
    const std::uint8_t first = type.u8();
    return (first == instance ? type.u8() : first) == in_module;
  }

  std::uint32_t number(Bytes& bytes) {
    if (budget_ == 0) throw FormatError("the signatures overlap");
    --budget_;
    return Packed(bytes).value;
  }

  void skip_numbers(Bytes& bytes, std::uint32_t count) {
    for (; count > 0; --count) number(bytes);
  }

  void skip_types(Bytes& bytes, std::uint32_t count, int depth) {
    if (depth > 64) throw FormatError("a type is nested too deeply");
    for (; count > 0; --count) skip_type(bytes, depth + 1);
  }

  void skip_type(Bytes& bytes, int depth) {
    const std::uint32_t element = number(bytes);
    switch (element) {
      case typed_reference:
      case native_int:
      case native_unsigned:
      case object:
      case canonical: return;
      case value_type:
      case class_type:
      case type_parameter:
      case method_parameter: return skip_numbers(bytes, 1);
      case pointer:
      case reference:
      case vector: return skip_types(bytes, 1, depth);
      case in_module: number(bytes); return skip_types(bytes, 1, depth);
      case instance: skip_types(bytes, 1, depth); return skip_types(bytes, number(bytes), depth);
      case function_pointer: number(bytes); return skip_types(bytes, number(bytes) + 1, depth);
      case array:
        skip_types(bytes, 1, depth);
        number(bytes);  // Its rank, then its sizes and its lower bounds.
        skip_numbers(bytes, number(bytes));
        return skip_numbers(bytes, number(bytes));
      default:
        if (element > last_primitive) throw FormatError("a signature has an unknown type");
    }
  }

  std::size_t budget_;
};

}  // namespace

void read_method_entry_points(Bytes section, const EntryPointHandler& handler) {
  constexpr std::uint32_t block = 16;
  constexpr std::uint32_t most_methods = 1 << 20;
  const std::uint32_t header = NativeInteger(section).value;
  const std::uint32_t count = header >> 2;
  if (count > most_methods) throw FormatError("an image has over a million methods");
  for (std::uint32_t first = 0; first < count; first += block) {
    read_subtree(section.at(offset_at(section, header & 3, first / block)), first, block, handler);
  }
}

// A hash table, whose buckets follow each other. An entry is a byte of its hash and the way to its signature.
void read_instance_entry_points(Bytes section, const EntryPointHandler& handler) {
  const std::uint32_t header = section.u8();
  if (header >> 2 > 31) throw FormatError("a hash table has too many buckets");
  const std::uint32_t end = offset_at(section, header & 3, std::uint64_t{1} << (header >> 2));
  SignatureReader signatures(4 * section.size());
  for (Bytes entries = section.at(offset_at(section, header & 3, 0));
       section.size() - entries.size() < end;) {
    entries.skip(1);
    const std::size_t position = section.size() - entries.size();
    Bytes entry = section.at(position + NativeInteger(entries).as_signed());
    const std::uint32_t token = signatures.read_method(entry);
    handler(read_function_index(entry), token);
  }
}

}  // namespace poolwatch::dotnet::memory
