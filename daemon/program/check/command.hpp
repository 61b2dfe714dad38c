#pragma once

#include <string>
#include <vector>

/// `poolwatch check`: its options, its files and what it prints.
namespace poolwatch::check {

/// As the user typed them. An empty one was not given.
struct CommandOptions {
  std::vector<std::string> command{};
  std::vector<int> pids{};
  std::vector<std::string> names{};
  std::string duration{};
  std::vector<std::string> library_code{};
  std::string allow{};
  std::string write_allow{};
  std::string sarif{};
  bool json = false;
};

/// Returns the exit code. Throws std::invalid_argument for a usage error, before anything is run.
int run_check(const CommandOptions& options);

}  // namespace poolwatch::check
