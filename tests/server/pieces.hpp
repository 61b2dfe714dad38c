#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "property.hpp"

namespace poolwatch::testing {

using Pieces = std::vector<std::string_view>;
/// Pairs of a message and what must be read from it.
using Readings = std::vector<std::pair<std::string, std::string>>;

/// In pieces of these sizes, over and over.
inline Pieces cut(std::string_view message, const std::vector<std::size_t>& sizes) {
  Pieces pieces;
  while (!message.empty()) {
    pieces.push_back(message.substr(0, sizes[pieces.size() % sizes.size()]));
    message.remove_prefix(pieces.back().size());
  }
  return pieces;
}

/// Whole; a byte at a time; split at every byte; with every byte alone between the rest; and at random.
inline void expect_same_however_cut(const Readings& readings,
                                    const std::function<std::string(const Pieces&)>& read) {
  for (const auto& [message, reading] : readings) {
    const std::size_t all = message.size();
    EXPECT_EQ(read(cut(message, {1})), reading) << message;
    for (std::size_t at = 1; at <= all; ++at) {
      ASSERT_EQ(read(cut(message, {at, all})), reading) << "split at " << at << ": " << message;
      ASSERT_EQ(read(cut(message, {at, 1, all})), reading) << "byte " << at << " alone: " << message;
    }
  }
  expect_property([&] {
    const auto sizes = *rc::gen::container<std::vector<std::size_t>>(5, rc::gen::inRange<std::size_t>(1, 60));
    for (const auto& [message, reading] : readings) RC_ASSERT(read(cut(message, sizes)) == reading);
  });
}

}  // namespace poolwatch::testing
