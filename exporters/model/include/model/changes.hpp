#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace poolwatch {
inline namespace model {

enum class ChangeKind : std::uint8_t { start, stop, limits, relief };

/// The enumerator's name.
std::string_view to_string(ChangeKind kind);

/// Something that was done to a source, and may explain its charts.
struct Change {
  Time time{};
  ChangeKind kind{};
  std::string text{};
};

/// A change of the goal, or of a lane's limit.
struct Adjustment {
  Time time{};
  std::optional<std::string> lane{};
  int from = 0;
  int to = 0;
  std::string reason{};
};

}  // namespace model
}  // namespace poolwatch
