#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input.hpp"

namespace poolwatch::config {

/// Throws Error for a file that cannot be read or is not TOML.
toml::table parse_file(const std::string& path);

/// A table of the file. Every member throws Error for what does not fit.
class Table {
 public:
  /// `name` is the dotted key that leads to it; empty for the whole file.
  Table(std::string name, const toml::table& table) : name_(std::move(name)), table_(&table) {}

  std::vector<std::string> keys() const;
  void allow_only(const std::vector<std::string>& known) const;

  std::optional<Input> find(std::string_view key) const;
  Input require(std::string_view key, std::string_view expected) const;
  /// Empty if there is none. `header` is how it is headed, if that is not its key.
  Table table(std::string_view key, std::string_view header = {}) const;
  std::vector<Table> array_of_tables(std::string_view key, std::string_view expected) const;

  /// As "shop.toml:12".
  std::string origin() const { return place(table_->source()); }
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::string name_of(std::string_view key) const;

  std::string name_;
  const toml::table* table_;
};

}  // namespace poolwatch::config
