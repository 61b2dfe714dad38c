// The format is that of src/coreclr/vm/debuginfostore.cpp in dotnet/runtime.
#include "il_map.hpp"

#include <string>

namespace poolwatch::dotnet::memory {
namespace {

/// Reads the bits of each byte from the lowest up.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : rest_(bytes) {}

  /// Does not count a byte that is partly read.
  std::size_t bytes_left() const { return rest_.size(); }
  void skip_to_next_byte() { held_ = held_count_ = 0; }

  std::uint32_t bits(std::uint64_t count) {
    if (count > 32) throw trace::FormatError("a number is longer than 32 bits");
    for (; held_count_ < count; held_count_ += 8) held_ |= std::uint64_t{rest_.u8()} << held_count_;
    const auto value = static_cast<std::uint32_t>(held_ & ((std::uint64_t{1} << count) - 1));
    held_ >>= count;
    held_count_ -= count;
    return value;
  }

  /// Three bits in each nibble, the highest first. The fourth bit says that more follow.
  std::uint32_t number() {
    std::uint32_t value = 0;
    for (int nibbles = 0; nibbles < 11; ++nibbles) {
      const std::uint32_t nibble = bits(4);
      value = value << 3 | (nibble & 7);
      if (nibble < 8) return value;
    }
    throw trace::FormatError("a number is longer than 32 bits");
  }

 private:
  trace::Bytes rest_;
  std::uint64_t held_ = 0;
  std::uint64_t held_count_ = 0;
};

/// A byte of flags says what comes before the map.
std::uint64_t skip_extras(const ProcessMemory& memory, int major_version, std::uint64_t at) {
  enum : std::uint8_t { has_patchpoints = 1, has_rich_info = 2 };
  const auto flags = memory.read<std::uint8_t>(at++);
  if (flags > (has_patchpoints | has_rich_info)) throw trace::FormatError("the debug info has unknown flags");
  if (flags & has_patchpoints) {
    const bool has_entry_point = major_version >= 10;
    const std::uint64_t locals = memory.read<std::uint32_t>(at + (has_entry_point ? 16 : 8));
    at += (has_entry_point ? 40 : 32) + 4 * locals;
  }
  if (flags & has_rich_info) at += std::uint64_t{4} + memory.read<std::uint32_t>(at);
  return at;
}

std::string read_bounds(const ProcessMemory& memory, std::uint64_t at) {
  constexpr std::size_t most_bytes = std::size_t{256} << 10;
  const std::string header = memory.read_up_to(at, 12);
  BitReader sizes(header);
  const std::size_t size = sizes.number();
  sizes.number();  // That of the variables' places.
  if (size > most_bytes) throw trace::FormatError("an IL map takes more than 256 KiB");
  return memory.read_up_to(at + header.size() - sizes.bytes_left(), size);
}

struct Bound {
  std::uint32_t native_step = 0;
  std::uint32_t biased_il_offset = 0;
  bool is_call_site = false;
};

/// Before .NET 10 each field is a number. Since then each has a fixed count of bits.
class BoundReader {
 public:
  BoundReader(std::string_view bytes, int major_version) : bits_(bytes), count_(bits_.number()) {
    if (major_version < 10) return;
    native_bits_ = bits_.number() + std::uint64_t{1};
    il_bits_ = bits_.number() + std::uint64_t{1};
    bits_.skip_to_next_byte();
  }

  std::uint32_t count() const { return count_; }
  std::size_t bytes_left() const { return bits_.bytes_left(); }

  Bound next() {
    if (native_bits_ == 0) return {bits_.number(), bits_.number(), (bits_.number() & 0x10) != 0};
    const std::uint32_t source = bits_.bits(2);
    return {bits_.bits(native_bits_), bits_.bits(il_bits_), (source & 1) != 0};
  }

 private:
  BitReader bits_;
  std::uint32_t count_;
  std::uint64_t native_bits_ = 0;
  std::uint64_t il_bits_ = 0;
};

std::vector<trace::Method::Mapping> decode_bounds(BoundReader bounds, std::uint32_t code_size) {
  constexpr std::uint32_t bias = 3;  // Below it are the epilog, the prolog, and code of no statement.
  constexpr std::size_t most_padding = 8;
  std::vector<trace::Method::Mapping> mappings;
  std::uint64_t native_offset = 0;
  for (std::uint32_t left = bounds.count(); left > 0; --left) {
    const Bound bound = bounds.next();
    native_offset += bound.native_step;
    if (native_offset > code_size) throw trace::FormatError("an IL map passes the end of its code");
    if (bound.biased_il_offset < bias || bound.is_call_site) continue;
    mappings.push_back({static_cast<std::uint32_t>(native_offset), bound.biased_il_offset - bias});
  }
  if (bounds.bytes_left() > most_padding) throw trace::FormatError("an IL map is longer than its entries");
  return mappings;
}

}  // namespace

std::vector<trace::Method::Mapping> read_il_map(const ProcessMemory& memory, int major_version,
                                                const JittedCode& code) {
  if (code.debug_info == 0) return {};
  try {
    const std::string bounds = read_bounds(memory, skip_extras(memory, major_version, code.debug_info));
    return decode_bounds(BoundReader(bounds, major_version), code.size);
  } catch (const trace::FormatError&) {
    return {};
  }
}

}  // namespace poolwatch::dotnet::memory
