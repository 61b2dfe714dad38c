#pragma once

#include <string>

namespace poolwatch::plan {

/// As typed. An empty one was not given.
struct CommandOptions {
  std::string config_file{};
  std::string p99{};
  std::string policy{};
  std::string processor_count{};
  bool json = false;
};

/// Prints the plan, and returns 0, or 1 if no minimum meets the target. Throws std::invalid_argument for bad
/// input.
int run_plan(const CommandOptions& options);

}  // namespace poolwatch::plan
