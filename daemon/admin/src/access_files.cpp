#include "access_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "http/syntax.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

constexpr std::size_t largest_access_file = 1 << 20;

[[noreturn]] void refuse_file(std::string_view place, std::string_view reason) {
  throw std::invalid_argument(fmt::format("{}: {}", text::printable(place), reason));
}

std::string read_access_file(const std::string& file) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "re"), close);
  std::string text(largest_access_file + 1, '\0');
  if (stream) text.resize(std::fread(text.data(), 1, text.size(), stream.get()));
  if (!stream || std::ferror(stream.get()) != 0) {
    refuse_file(file, "cannot read it: " + std::generic_category().message(errno));
  }
  if (text.size() > largest_access_file) refuse_file(file, "it is larger than 1 MiB");
  if (text.find('\0') != std::string::npos) refuse_file(file, "it is UTF-16 or not text; save it as UTF-8");

  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// As "$2y$05$" and 53 characters, where 05 is the cost.
bool is_bcrypt(std::string_view hash) {
  const auto parts = text::split(hash, '$');
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const auto is_base_64 = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '/'; };
  return parts.size() == 4 && parts[0].empty() &&
         (parts[1] == "2y" || parts[1] == "2b" || parts[1] == "2a") && parts[2].size() == 2 &&
         std::ranges::all_of(parts[2], is_digit) && parts[2] >= "04" && parts[2] <= "31" &&
         parts[3].size() == 53 && std::ranges::all_of(parts[3], is_base_64);
}

}  // namespace

Users read_users(const std::string& file) {
  const std::string text = read_access_file(file);
  Users users;
  int number = 0;
  for (std::string_view line : text::split(text, '\n')) {
    const std::string place = fmt::format("{}:{}", file, ++number);
    const std::string whole = text::trimmed(line);
    if (whole.empty() || whole.starts_with('#')) continue;

    const std::string user = text::trimmed(take_until(':', line));
    const std::string hash = text::trimmed(take_until(':', line));  // A comment may follow.
    if (user.empty() || !is_bcrypt(hash)) {
      refuse_file(place, "this is not a user's name, a colon and a bcrypt hash; write it with htpasswd -B");
    }
    if (!users.emplace(user, hash).second) refuse_file(place, "an earlier line has the same user");
  }
  if (users.empty()) refuse_file(file, "it has no user; add one with htpasswd -B");
  return users;
}

std::string read_token(const std::string& file) {
  std::string token = text::trimmed(read_access_file(file));
  if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    refuse_file(file, "it must hold the token alone: visible ASCII characters, without spaces");
  }
  return token;
}

}  // namespace poolwatch::serving
