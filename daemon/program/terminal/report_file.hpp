#pragma once

#include <string>

namespace poolwatch::terminal {

/// Writes the file, and says so: on standard error if the output is JSON. Throws std::runtime_error.
void save_report(const std::string& path, const std::string& html, bool is_json);

}  // namespace poolwatch::terminal
