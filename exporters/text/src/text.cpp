#include "text/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstddef>

namespace poolwatch::exporters {
namespace {

constexpr char32_t stray_byte = 0xFFFFFFFF;

struct Character {
  char32_t code = 0;
  std::string_view bytes;
};

/// Removes the first character of `text`, or the first byte if that begins none.
Character take_character(std::string_view& text) {
  constexpr std::array<char32_t, 5> smallest_of_size{0, 0, 0x80, 0x800, 0x10000};
  const std::string_view whole = text;
  const Character stray{stray_byte, whole.substr(0, 1)};
  const auto lead = static_cast<unsigned char>(whole.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  text.remove_prefix(1);
  if (size == 0) return {lead, whole.substr(0, 1)};
  if (size == 1 || size > 4 || size > whole.size()) return stray;

  char32_t code = lead & (0x7FU >> size);
  for (const unsigned char byte : whole.substr(1, size - 1)) {
    if ((byte & 0xC0U) != 0x80) return stray;
    code = code << 6 | (byte & 0x3FU);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < smallest_of_size[size] || code > 0x10FFFF || is_surrogate) return stray;
  text.remove_prefix(size - 1);
  return {code, whole.substr(0, size)};
}

bool is_control(char32_t code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || breaks_or_reorders;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    result += code == stray_byte ? fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0])) : bytes;
  }
  return result;
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto [code, bytes] = take_character(rest);
    if (code == '\n') {
      result += "\\n";
    } else if (is_control(code)) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      result += bytes;
    }
  }
  return result;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

std::string normalized(std::string_view text) {
  std::string result = trimmed(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

}  // namespace poolwatch::exporters
