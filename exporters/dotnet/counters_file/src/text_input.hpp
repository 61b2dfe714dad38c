#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

namespace poolwatch::counters_file {

/// A stream's text in pieces, as UTF-8 with no byte-order mark. UTF-16, which spreadsheets and PowerShell
/// write, is known by its mark.
class TextInput {
 public:
  /// Reads the first piece. Throws std::runtime_error, as advance() does, if the stream fails.
  explicit TextInput(std::istream& input);

  /// Empty at the end.
  std::string_view piece() const { return piece_; }
  void advance();

 private:
  enum class Encoding : std::uint8_t { utf8, utf16_little_endian, utf16_big_endian };

  void read_bytes();
  void decode();

  std::istream& input_;
  Encoding encoding_ = Encoding::utf8;
  std::string piece_;
};

}  // namespace poolwatch::counters_file
