#include "spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kinds.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

std::string letters_of(std::string_view word) {
  std::string letters = text::normalized(word);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_'; });
  return letters;
}

/// Levenshtein's distance, one row at a time.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string letters = letters_of(word);
  std::size_t to_beat = letters.size() < 5 ? 2 : 3;
  std::optional<std::string> best;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(letters, letters_of(candidate));
    if (distance < to_beat) {
      to_beat = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
  const auto match = closest(word, candidates);
  return text::printable(match ? "did you mean " + *match + "?" : "expected " + one_of(candidates));
}

}  // namespace poolwatch::config
