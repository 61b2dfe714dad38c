#pragma once

#include <cstdio>
#include <string>

namespace poolwatch::terminal {

/// Writes the file, and says so on `messages`. Throws std::runtime_error.
void save_report(const std::string& path, const std::string& html, std::FILE* messages);

}  // namespace poolwatch::terminal
