#include "file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "config/config.hpp"
#include "kinds.hpp"
#include "settings.hpp"
#include "spelling.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

constexpr std::size_t max_file_bytes = 256 << 10;
/// toml++ recurses once for each part of a dotted key, and a long enough one would overflow the stack.
constexpr std::ptrdiff_t max_dots_in_line = 500;

std::string read_text(const std::string& path) {
  const auto refuse = [&path](std::string_view reason) {
    return Error(fmt::format("{}: {}", text::printable(path), reason));
  };
  std::string text(max_file_bytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw refuse("cannot read it: " + std::generic_category().message(errno));
  }
  text.resize(file.gcount());

  if (text.size() > max_file_bytes) {
    throw refuse(fmt::format("a config file may have at most {} KiB", max_file_bytes >> 10));
  }
  if (text.find('\0') != std::string::npos) throw refuse("it is UTF-16 or not text; save it as UTF-8");
  return text;
}

/// The settings with that key, whatever their table.
std::vector<const Setting*> settings_named(std::string_view key) {
  std::vector<const Setting*> found;
  for (const Setting& setting : settings()) {
    if (setting.key == key) found.push_back(&setting);
  }
  return found;
}

/// The parser's complaint about a line, and what would probably be right.
std::string explain_syntax(std::string_view line, std::string_view parser_says) {
  if (text::valid_utf8(line) != line) return "this line is not UTF-8; save the file as UTF-8";
  const std::size_t equals = line.find_first_of("=:");
  std::string text = text::printable(parser_says);
  if (equals == std::string_view::npos || text.find("redefine") != std::string::npos) return text;

  const std::string key = text::normalized(text::split(line.substr(0, equals), '.').back());
  const auto meant = settings_named(key);
  const bool may_hold_a_secret = line.find("://") != std::string_view::npos ||
                                 line.find("token") != std::string_view::npos ||
                                 (!meant.empty() && meant.front()->is_secret());
  if (may_hold_a_secret) text = "not valid TOML";  // The parser quotes what it saw.
  if (!meant.empty()) text += fmt::format(". {} must be {}", key, meant.front()->expected);
  return text + ". Write key = value, with text and times in straight quotes";
}

}  // namespace

toml::table parse_file(const std::string& path) {
  const std::string text = read_text(path);
  const std::vector<std::string_view> lines = text::split(text, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (std::ranges::count(lines[i], '.') > max_dots_in_line) {
      throw Error(fmt::format("{}:{}: a line may have at most {} dots", text::printable(path), i + 1,
                              max_dots_in_line));
    }
  }
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw Error(
        fmt::format("{}: {}", place(error.source()), explain_syntax(lines[line - 1], error.description())));
  }
}

std::vector<std::string> Table::keys() const {
  std::vector<std::string> all;
  for (const auto& entry : *table_) all.emplace_back(entry.first.str());
  return all;
}

void Table::allow_only(const std::vector<std::string>& known) const {
  for (const auto& [key, value] : *table_) {
    if (std::ranges::find(known, key.str()) != known.end()) continue;
    std::vector<std::string> homes;
    for (const Setting* setting : settings_named(key.str())) {
      homes.push_back(fmt::format("[{}]", setting->table));
    }
    const std::string advice =
        homes.empty() ? suggest(key.str(), known) : "it belongs under " + one_of(homes);
    throw Error(fmt::format("{}: unknown key {}; {}", place(key.source()),
                            text::printable(name_of(key.str())), advice));
  }
}

std::optional<Input> Table::find(std::string_view key) const {
  const toml::node* node = table_->get(key);
  return node ? std::optional(Input(name_of(key), *node)) : std::nullopt;
}

Input Table::require(std::string_view key, std::string_view expected) const {
  auto input = find(key);
  if (!input) fail(fmt::format("{} is missing; it must be {}", key, expected));
  return *std::move(input);
}

Table Table::table(std::string_view key, std::string_view header) const {
  static const toml::table none;
  const toml::node* node = table_->get(key);
  if (node && !node->is_table()) {
    Input(name_of(key), *node)
        .fail(fmt::format("it must be a table, headed [{}]", header.empty() ? key : header));
  }
  return {name_of(key), node ? *node->as_table() : none};
}

std::vector<Table> Table::array_of_tables(std::string_view key, std::string_view expected) const {
  std::vector<Table> tables;
  const toml::node* node = table_->get(key);
  if (!node) return tables;
  if (!node->is_array()) Input(name_of(key), *node).refuse(expected);
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_table()) Input(name_of(key), item).refuse(expected);
    tables.emplace_back(name_of(key), *item.as_table());
  }
  return tables;
}

void Table::fail(std::string_view reason) const { Input(name_, *table_).fail(reason); }

std::string Table::name_of(std::string_view key) const {
  return name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
}

}  // namespace poolwatch::config
