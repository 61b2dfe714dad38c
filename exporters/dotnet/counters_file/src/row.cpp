#include "row.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "text/text.hpp"

namespace poolwatch::counters_file {

void fail_at(std::size_t line, std::string_view cause) {
  throw std::runtime_error(fmt::format("line {}: {}", line, cause));
}

std::string excerpt(std::string_view piece) {
  constexpr std::size_t longest = 60;
  return fmt::format("\"{}{}\"", text::printable(piece.substr(0, longest)),
                     piece.size() > longest ? "..." : "");
}

}  // namespace poolwatch::counters_file
