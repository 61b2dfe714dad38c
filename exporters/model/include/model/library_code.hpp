#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace poolwatch {
inline namespace model {

/// Code that the user says is not their own, so that a stack's site is looked for further out.
struct LibraryCode {
  /// Each is the start of a function's name ("Acme.Data.", "httplib::"), or whole folder and file names
  /// anywhere in a path ("src/generated", "httplib.h"). `*` stands for any text. A folder separator is `/` or
  /// `\`.
  std::vector<std::string> patterns{};

  /// Either may be empty, if it is unknown.
  bool contains(std::string_view path, std::string_view function) const;

  friend bool operator==(const LibraryCode&, const LibraryCode&) = default;
};

/// Whether the path leads through a folder in which projects or package managers keep others' code, such as
/// `third_party` or `_deps`. The folders that it shares with `own_file`, a file of the project, do not count:
/// the whole project may be kept in such a folder.
bool is_vendored(std::string_view path, std::string_view own_file = {});

}  // namespace model
}  // namespace poolwatch
