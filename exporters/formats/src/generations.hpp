#pragma once

#include <array>
#include <string_view>

namespace poolwatch::formats {

/// What .NET's meters call the parts of the heap, in the order of the arrays of GcStats.
inline constexpr std::array<std::string_view, 5> generation_names{"gen0", "gen1", "gen2", "loh", "poh"};

}  // namespace poolwatch::formats
