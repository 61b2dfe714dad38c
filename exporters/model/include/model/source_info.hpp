#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace poolwatch {
inline namespace model {

enum class SourceKind : std::uint8_t { pool, probe, dotnet };

/// The enumerator's name.
std::string_view to_string(SourceKind kind);
constexpr bool is_in_this_process(SourceKind kind) { return kind != SourceKind::dotnet; }

/// What stays the same about a source.
struct SourceInfo {
  std::string name{};  ///< Tells it from the others, also across a restart.
  SourceKind kind = SourceKind::pool;
  Duration period = std::chrono::milliseconds(100);  ///< Between samples.
};

}  // namespace model
}  // namespace poolwatch
