#include "trace/bytes.hpp"

#include <boost/locale/encoding_utf.hpp>

namespace poolwatch::dotnet::trace {

std::uint64_t Bytes::varint() {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint8_t byte = u8();
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  throw FormatError("a number is longer than 64 bits");
}

std::string Bytes::text() {
  const std::string_view start = rest_;
  skip_text();
  std::u16string units((start.size() - rest_.size()) / sizeof(char16_t) - 1, u'\0');
  std::memcpy(units.data(), start.data(), units.size() * sizeof(char16_t));
  return boost::locale::conv::utf_to_utf<char>(units);
}

void Bytes::skip_text() {
  while (u16() != 0) {
  }
}

}  // namespace poolwatch::dotnet::trace
