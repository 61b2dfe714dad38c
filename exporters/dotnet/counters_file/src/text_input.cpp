#include "text_input.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <stdexcept>

namespace poolwatch::counters_file {

TextInput::TextInput(std::istream& input) : input_(input) {
  read_bytes();
  if (piece_.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little_endian;
  if (piece_.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big_endian;
  decode();
  if (piece_.starts_with("\xEF\xBB\xBF")) piece_.erase(0, 3);
}

void TextInput::advance() {
  read_bytes();
  decode();
}

void TextInput::read_bytes() {
  piece_.resize(16'384);
  input_.read(piece_.data(), std::ssize(piece_));
  if (input_.bad()) throw std::runtime_error("reading it failed");
  piece_.resize(static_cast<std::size_t>(input_.gcount()));
}

void TextInput::decode() {
  if (encoding_ == Encoding::utf8) return;
  const std::size_t low = encoding_ == Encoding::utf16_little_endian ? 0 : 1;
  const auto byte = [this](std::size_t index) { return static_cast<unsigned char>(piece_[index]); };
  std::u16string units;
  for (std::size_t at = 0; at + 1 < piece_.size(); at += 2) {
    units += static_cast<char16_t>(byte(at + low) | byte(at + 1 - low) << 8U);
  }
  piece_ = boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace poolwatch::counters_file
