#pragma once

#include <string>
#include <vector>

namespace poolwatch::program {

/// As the user typed them.
struct RelieveOptions {
  std::vector<int> pids{};
  std::vector<std::string> names{};
  std::string length = "15m";
  std::string max_threads{};
  std::string hook_file{};
  std::vector<std::string> library_code{};
};

/// Returns 0 once the minimum is back, and 3 if it cannot be done. Throws std::invalid_argument.
int relieve(const RelieveOptions& options);

}  // namespace poolwatch::program
