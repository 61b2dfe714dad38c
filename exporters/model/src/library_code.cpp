#include "model/library_code.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

namespace poolwatch {
inline namespace model {
namespace {

/// With forward slashes, and without "." and "..": compilers record paths such as "third_party/../src/a.cpp".
std::filesystem::path normal_path(std::string_view path) {
  std::string text(path);
  std::ranges::replace(text, '\\', '/');
  return std::filesystem::path(text).lexically_normal();
}

/// Only `*` is special: brackets are common in the names of functions.
bool matches_wildcards(std::string_view pattern, const std::string& text) {
  std::string escaped;
  for (const char letter : pattern) {
    if (letter == '[' || letter == '?' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

bool matches_path(const std::string& pattern, std::string_view path) {
  std::string names = normal_path(pattern).relative_path();
  if (names.ends_with('/')) names.pop_back();
  return !names.empty() && matches_wildcards("*/" + names + "/*", '/' + normal_path(path).string() + '/');
}

bool is_vendor_folder(std::string name) {
  static constexpr std::array<std::string_view, 16> folders{
      "thirdparty", "3rdparty", "vendor",  "vendored", "deps", "external",    "externals", "extern",
      "submodules", ".conan",   ".conan2", ".hunter",  ".cpm", "subprojects", "vcpkg",     "vcpkginstalled"};
  // Projects write third_party, third-party and ThirdParty.
  std::erase_if(name, [](char letter) { return letter == '_' || letter == '-'; });
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::find(folders, name) != folders.end();
}

}  // namespace

bool LibraryCode::contains(std::string_view path, std::string_view function) const {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    if (pattern.empty()) return false;
    return (!function.empty() && matches_wildcards(pattern + '*', std::string(function))) ||
           (!path.empty() && matches_path(pattern, path));
  });
}

bool is_vendored(std::string_view path, std::string_view own_file) {
  const std::filesystem::path folder = normal_path(path).parent_path();
  const std::filesystem::path own_folder = normal_path(own_file).parent_path();
  const auto unshared =
      std::mismatch(folder.begin(), folder.end(), own_folder.begin(), own_folder.end()).first;
  return std::any_of(unshared, folder.end(), is_vendor_folder);
}

}  // namespace model
}  // namespace poolwatch
