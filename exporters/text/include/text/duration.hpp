#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::text {

/// From numbers with units, as "250ms", "1.5 s", "1m30s" or "7d", or from a clock's fields, as "00:00:30"
/// (hh:mm:ss), "1.02:00:00" (.NET's d.hh:mm:ss) or "01:02:00:00". Nothing for other text, for two fields,
/// which may be hours or minutes, and past a century.
std::optional<std::chrono::microseconds> parse_duration(std::string_view text);

/// Exact, as a setting is written: "90s" or "250ms". It parses back to the same.
std::string written(std::chrono::microseconds duration);

/// Rounded, for a sentence: "6.2 s" or "41 min".
std::string spoken(std::chrono::nanoseconds duration);

}  // namespace poolwatch::text
