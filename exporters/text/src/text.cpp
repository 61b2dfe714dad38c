#include "text/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>

namespace poolwatch::text {
namespace {

constexpr char32_t stray_byte = 0xFFFFFFFF;

struct Character {
  char32_t code = 0;
  std::string_view bytes;
};

/// Removes the first character of `text`, or the first byte if that begins none.
Character take_character(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const auto* end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  const bool is_stray = code == utf::illegal || code == utf::incomplete;
  const Character taken =
      is_stray ? Character{stray_byte, text.substr(0, 1)} : Character{code, {text.begin(), end}};
  text.remove_prefix(taken.bytes.size());
  return taken;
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

}  // namespace poolwatch::text
