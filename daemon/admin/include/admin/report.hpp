#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/snapshot.hpp"

namespace poolwatch::serving {

/// The dashboard over this report, as one HTML file that opens offline.
std::string report_file(const Report& report);

/// Nothing unless it is all digits.
std::optional<std::uint64_t> parse_episode_id(std::string_view text);

}  // namespace poolwatch::serving
