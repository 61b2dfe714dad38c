#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace poolwatch::check {

/// The checkout in which the sources are.
class Repository {
 public:
  /// The nearest folder at or above `folder` that has a `.git`, or else `folder` itself.
  explicit Repository(const std::filesystem::path& folder);

  /// From the repository's root, given the path that a PDB has. Nothing if the file is not in it.
  std::optional<std::string> path_of(std::string built_path) const;

 private:
  std::filesystem::path root_;
};

}  // namespace poolwatch::check
