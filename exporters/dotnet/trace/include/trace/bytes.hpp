#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace poolwatch::dotnet::trace {

/// Bytes that are not what their format says, or that pass one of our limits.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cursor over bytes from another process. No reader touches such bytes in any other way, so that no length
/// is trusted: whatever would pass the end throws FormatError.
class Bytes {
 public:
  explicit Bytes(std::string_view all = {}) : rest_(all) {}

  bool empty() const { return rest_.empty(); }
  std::size_t size() const { return rest_.size(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw FormatError("a length points past the end of the data");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  void skip(std::uint64_t count) { take(count); }

  /// A cursor that starts `offset` bytes further on.
  Bytes at(std::uint64_t offset) const {
    Bytes further = *this;
    further.skip(offset);
    return further;
  }

  template <typename Number>
  Number read() {
    static_assert(std::endian::native == std::endian::little);
    Number number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }
  std::uint8_t u8() { return read<std::uint8_t>(); }
  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }

  /// Unsigned LEB128.
  std::uint64_t varint();
  /// UTF-16 up to and including a NUL, as UTF-8.
  std::string text();
  /// The same, without the cost of converting it.
  void skip_text();

 private:
  std::string_view rest_;
};

}  // namespace poolwatch::dotnet::trace
