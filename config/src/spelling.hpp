#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::config {

/// The candidate that `word` is probably a slip for. Letter case, `-` and `_` count for nothing.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates);

/// "did you mean a?", or else "expected a, b or c".
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace poolwatch::config
