#include "check/repository.hpp"

#include <algorithm>

namespace poolwatch::check {

namespace fs = std::filesystem;

Repository::Repository(const fs::path& folder) : root_(folder) {
  std::error_code hidden;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (!exists(above / ".git", hidden)) continue;
    root_ = above;
    break;
  }
}

std::optional<std::string> Repository::path_of(std::string built_path) const {
  std::ranges::replace(built_path, '\\', '/');
  std::error_code missing;
  if (const fs::path here = fs::canonical(built_path, missing); !missing) {
    const fs::path inside = here.lexically_relative(root_);
    if (!inside.empty() && *inside.begin() != "..") return inside;
  }
  // It was built in another place, or its paths were mapped, as to /_/. The longest ending that exists wins.
  const bool is_elsewhere = !missing;
  const fs::path whole = fs::path(built_path).lexically_normal().relative_path();
  for (auto start = whole.begin(); start != whole.end(); ++start) {
    fs::path ending;
    for (auto name = start; name != whole.end(); ++name) ending /= *name;
    // Where the file itself is at hand, one of the same name here is another file unless its size agrees.
    if (*start == ".." || !is_regular_file(root_ / ending, missing)) continue;
    if (!is_elsewhere || file_size(root_ / ending, missing) == fs::file_size(built_path, missing))
      return ending;
  }
  return std::nullopt;
}

}  // namespace poolwatch::check
