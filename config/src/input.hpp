#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::config {

/// One value as the user gave it: the text of a flag or variable, or a typed node of the file.
/// The accessors give nothing for a value of another type.
class Input {
 public:
  Input(std::string name, std::string text) : label_(std::move(name)), text_(std::move(text)) {}
  Input(std::string_view key, const toml::node& node);

  std::optional<std::int64_t> integer() const;
  /// A number of the file, whole or not.
  std::optional<double> real() const;
  std::optional<bool> boolean() const;
  std::optional<std::string> string() const;
  /// A string in the form in which choices are compared; empty for any other type.
  std::string word() const;
  /// An array of strings, or one string with commas.
  std::optional<std::vector<std::string>> list() const;
  /// The elements of an array, or the parts of a string with commas, or else the value itself.
  std::vector<Input> items() const;
  /// A table of strings, or the text "a=1,b=2".
  std::optional<std::map<std::string, std::string>> pairs() const;
  bool is_table() const { return node_ != nullptr && node_->is_table(); }
  /// The config file's, as an absolute path. Empty for a flag or a variable.
  std::filesystem::path folder() const;

  /// As "--min-threads" or "shop.toml:3: pool.min_threads".
  const std::string& label() const { return label_; }

  /// These throw Error. Only refuse() repeats the value.
  [[noreturn]] void refuse(std::string_view expected) const;
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::string shown() const;

  std::string label_;
  std::string text_;
  const toml::node* node_ = nullptr;
};

/// As "shop.toml:12".
std::string place(const toml::source_region& source);

/// As a TOML string, which also keeps the text on one line.
std::string quote(std::string_view text);

}  // namespace poolwatch::config
