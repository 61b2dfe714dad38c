#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "check/findings.hpp"
#include "check/repository.hpp"

namespace poolwatch::check {

using dotnet::check::Finding;

struct Report {
  Repository repository;
  std::vector<Finding> findings{};  ///< Worst first, and without those that are allowed.
  std::size_t allowed = 0;
  int processes = 0;
  std::vector<std::string> gaps{};  ///< Why findings may be missing.
};

/// As "blocks a worker on a task".
std::string accusation(WaitKind kind);
/// As "blocks a worker on a task (12 times, 2.4 s in all)".
std::string headline(const Finding& finding);

/// Without the gaps, which go to standard error.
std::string as_text(const Report& report);
std::string as_json(const Report& report);
std::string as_sarif(const Report& report);

}  // namespace poolwatch::check
