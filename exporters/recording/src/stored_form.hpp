#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/episode.hpp"

/// Turns values into the text that the recording stores, and back. stored_fields.hpp says what is stored.
///
/// Reading skips a key or a name that it does not know, and leaves a member alone whose key is missing. So a
/// release can add fields, series and enumerators without a new format.
namespace poolwatch::recording {

/// Without its id, times, points and stacks.
std::string store_episode(const Episode& episode);
std::string store_stacks(const Stacks& stacks);
std::string store_points(std::span<const Point> points);

Episode load_episode(std::string_view text);
Stacks load_stacks(std::string_view text, const Diagnosis& diagnosis);
std::vector<Point> load_points(std::string_view text);

/// The enumerator for which to_string() gives this name. Past the last one, to_string() throws
/// std::out_of_range.
template <class Enum>
std::optional<Enum> enumerator_named(std::string_view name) try {
  for (int number = 0; number <= UINT8_MAX; ++number) {
    if (to_string(static_cast<Enum>(number)) == name) return static_cast<Enum>(number);
  }
  return std::nullopt;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

/// A name that a later release added reads as `unknown`.
inline Verdict verdict_named(std::string_view name) {
  const auto* found =
      std::ranges::find(all_verdicts, name, [](Verdict verdict) { return to_string(verdict); });
  return found != all_verdicts.end() ? *found : Verdict::unknown;
}

}  // namespace poolwatch::recording
