#include "input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "config/config.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

std::string format_node(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

}  // namespace

using text::trimmed;

Input::Input(std::string_view key, const toml::node& node)
    : label_(fmt::format("{}: {}", place(node.source()), text::printable(key))), node_(&node) {}

std::optional<std::int64_t> Input::integer() const {
  if (node_) return node_->value_exact<std::int64_t>();
  const std::string digits = word();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

std::optional<double> Input::real() const {
  return node_ && node_->is_number() ? node_->value<double>() : std::nullopt;
}

std::optional<bool> Input::boolean() const {
  if (node_) return node_->value_exact<bool>();
  const std::string answer = word();
  if (answer == "true" || answer == "on" || answer == "yes" || answer == "1") return true;
  if (answer == "false" || answer == "off" || answer == "no" || answer == "0") return false;
  return std::nullopt;
}

std::optional<std::string> Input::string() const {
  const auto text = node_ ? node_->value_exact<std::string>() : text_;
  return text ? std::optional(trimmed(*text)) : std::nullopt;
}

std::string Input::word() const { return text::normalized(string().value_or("")); }

std::optional<std::vector<std::string>> Input::list() const {
  std::vector<std::string> items;
  const auto add = [&items](std::string_view text) {
    for (const std::string_view part : text::split(text, ',')) {
      if (std::string item = trimmed(part); !item.empty()) items.push_back(std::move(item));
    }
  };
  if (const auto text = string()) {
    add(*text);
    return items;
  }
  if (!node_->is_array()) return std::nullopt;
  for (const toml::node& item : *node_->as_array()) {
    if (!item.is_string()) return std::nullopt;
    add(item.as_string()->get());
  }
  return items;
}

std::vector<Input> Input::items() const {
  std::vector<Input> items;
  if (string()) {
    const auto parts = list();
    for (const std::string& part : *parts) items.emplace_back(label_, part);
  } else if (node_->is_array()) {
    for (const toml::node& element : *node_->as_array()) items.emplace_back(*this).node_ = &element;
  } else {
    items.push_back(*this);
  }
  return items;
}

std::optional<std::map<std::string, std::string>> Input::pairs() const {
  std::map<std::string, std::string> pairs;
  if (node_ && node_->is_table()) {
    for (const auto& [name, value] : *node_->as_table()) {
      if (!value.is_string()) Input(name.str(), value).refuse("a string in quotes");
      pairs.emplace(name.str(), value.as_string()->get());
    }
    return pairs;
  }
  const auto items = list();
  if (!items) return std::nullopt;
  for (const std::string& item : *items) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) return std::nullopt;
    pairs[trimmed(item.substr(0, equals))] = text::valid_utf8(trimmed(item.substr(equals + 1)));
  }
  return pairs;
}

std::filesystem::path Input::folder() const {
  return node_ && node_->source().path ? std::filesystem::absolute(*node_->source().path).parent_path() : "";
}

void Input::refuse(std::string_view expected) const {
  throw Error(fmt::format("{} must be {}, not {}", label_, expected, shown()));
}

void Input::fail(std::string_view reason) const { throw Error(fmt::format("{}: {}", label_, reason)); }

std::string Input::shown() const {
  constexpr std::size_t longest = 80;
  if (node_ && node_->is_table()) return "a table";
  if (node_ && node_->is_array()) return "this array";
  std::string text = node_ ? format_node(*node_) : quote(text_);
  if (text.size() > longest) text = text.substr(0, longest) + "...";
  return (node_ && node_->is_string() ? "the string " : "") + text::printable(text);
}

std::string place(const toml::source_region& source) {
  return fmt::format("{}:{}", text::printable(source.path ? *source.path : ""), source.begin.line);
}

std::string quote(std::string_view text) { return format_node(toml::value(text::valid_utf8(text))); }

}  // namespace poolwatch::config
