#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "input.hpp"

/// The kinds of value. Each has read(), which checks an Input and throws Error; write(), which gives TOML
/// that reads back the same; and expected(), which ends the sentence "It must be".
namespace poolwatch::config {

struct Number {
  static constexpr std::string_view placeholder = "N";
  int min;
  int max;

  std::string expected() const;
  int read(const Input& input) const;
  static std::string write(std::uint64_t value) { return std::to_string(value); }
};

/// From 1 up, or "auto", which is stored as 0.
struct NumberOrAuto {
  static constexpr std::string_view placeholder = "N";
  int max;

  std::string expected() const;
  int read(const Input& input) const;
  static std::string write(int value) { return value == 0 ? quote("auto") : std::to_string(value); }
};

/// A step's time, to the microsecond.
struct TimeSpan {
  std::chrono::microseconds min;
  std::chrono::microseconds max;

  std::string expected() const;
  std::chrono::microseconds read(const Input& input) const;
  static std::string write(std::chrono::microseconds value);
};

/// Whole milliseconds.
struct Timeout : TimeSpan {
  static constexpr std::string_view placeholder = "TIME";
  explicit Timeout(std::chrono::milliseconds least = std::chrono::milliseconds(1),
                   std::chrono::milliseconds most = std::chrono::hours(24))
      : TimeSpan{least, most} {}

  std::chrono::milliseconds read(const Input& input) const;
};

/// Bytes, from "256KiB", "1 MB" or a bare number; or "auto", which is stored as 0.
struct StackSize {
  static constexpr std::string_view placeholder = "SIZE";

  static std::string expected() { return R"(a size from "128KiB" to "1024MiB", or "auto")"; }
  static std::size_t read(const Input& input);
  static std::string write(std::size_t value);
};

struct Switch {
  static constexpr std::string_view placeholder = "BOOL";

  static std::string expected() { return "true or false"; }
  static bool read(const Input& input);
  static std::string write(bool value) { return value ? "true" : "false"; }
};

/// As "a, b or c".
std::string one_of(const std::vector<std::string>& choices);

template <class Value>
struct Choice {
  static constexpr std::string_view placeholder = "WORD";
  /// Names are in lower case.
  std::vector<std::pair<std::string_view, Value>> choices;

  std::string expected() const {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(quote(choice.first));
    return one_of(names);
  }
  Value read(const Input& input) const {
    for (const auto& [name, value] : choices) {
      if (name == input.word()) return value;
    }
    input.refuse(expected());
  }
  std::string_view name(const Value& value) const {
    return std::ranges::find(choices, value, [](const auto& choice) { return choice.second; })->first;
  }
  std::string write(const Value& value) const { return quote(name(value)); }
};

struct HostAndPort {
  static constexpr std::string_view placeholder = "HOST:PORT";

  static std::string expected() { return R"(a host and a port, such as "127.0.0.1:8080" or "[::1]:8080")"; }
  static std::string read(const Input& input);
  static std::string write(const std::string& value) { return quote(value); }
};

/// In a config file, a relative name counts from that file's folder.
struct FileName {
  static constexpr std::string_view placeholder = "FILE";

  static std::string expected() { return "the name of a file"; }
  static std::string read(const Input& input);
  static std::string write(const std::string& value) { return quote(value); }
};

struct FolderName : FileName {
  static constexpr std::string_view placeholder = "DIR";

  static std::string expected() { return "the name of a folder"; }
};

/// No message repeats it.
struct Secret {
  static constexpr std::string_view placeholder = "SECRET";

  static std::string expected() { return "a string of visible ASCII characters, without spaces"; }
  static std::string read(const Input& input);
  static std::string write(const std::string& value) { return quote(value); }
};

/// No message repeats it, since it may hold a password.
struct HttpUrl {
  static std::string expected() { return R"(a URL such as "http://127.0.0.1:8081/prices")"; }
  static std::string read(const Input& input);
  /// With the password hidden.
  static std::string write(const std::string& value);
};

struct NameSetList {
  static constexpr std::string_view placeholder = "SET,...";

  static std::string expected() { return R"(a list of name sets, such as ["net9", "legacy"])"; }
  static std::vector<std::string> read(const Input& input);
  static std::string write(const std::vector<std::string>& value);
};

struct PatternList {
  static constexpr std::string_view placeholder = "PATTERN,...";

  static std::string expected() {
    return R"(a list of paths or function prefixes, such as ["src/gen", "Acme.Data."])";
  }
  static std::vector<std::string> read(const Input& input);
  static std::string write(const std::vector<std::string>& value) { return NameSetList::write(value); }
};

struct ReaderList {
  static constexpr std::string_view placeholder = "WHO,...";

  static std::string expected() {
    return R"(a list of readers, such as ["local"] or ["user:ann", "group:adm"])";
  }
  static std::vector<std::string> read(const Input& input);
  static std::string write(const std::vector<std::string>& value) { return NameSetList::write(value); }
};

struct HostList {
  static constexpr std::string_view placeholder = "HOST,...";

  static std::string expected() { return R"(a list of host names, such as ["ops.example.com"])"; }
  static std::vector<std::string> read(const Input& input);
  static std::string write(const std::vector<std::string>& value) { return NameSetList::write(value); }
};

struct LabelList {
  static constexpr std::string_view placeholder = "NAME=VALUE,...";

  static std::string expected() { return R"(names with values, as { zone = "a" } or zone=a,tier=web)"; }
  static std::map<std::string, std::string> read(const Input& input);
  static std::string write(const std::map<std::string, std::string>& value);
};

}  // namespace poolwatch::config
