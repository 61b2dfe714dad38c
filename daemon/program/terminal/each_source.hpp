#pragma once

#include <functional>
#include <string>

#include "terminal/reporter.hpp"

namespace poolwatch::terminal {

/// What a command has to say about one source.
struct Finding {
  int exit_code = 0;
  std::string json{};
  std::string text{};  ///< Whole lines, fit for a terminal.
};

/// Asks all daemons at once, so that one that hangs delays no other. Prints the findings, worst first, under
/// their sources' names if there are several, and returns the highest exit code. `examine` throws NoStatus.
int show_each_source(const ShowOptions& options,
                     const std::function<Finding(Reporter&, const std::string& source)>& examine);

}  // namespace poolwatch::terminal
