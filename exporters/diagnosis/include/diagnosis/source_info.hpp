#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "diagnosis/time.hpp"

namespace poolwatch::exporters {

enum class SourceKind : std::uint8_t { pool, probe, dotnet };

/// What stays the same about a source.
struct SourceInfo {
  std::string name{};  ///< Tells it from the others, also across a restart.
  SourceKind kind = SourceKind::pool;
  Duration period = std::chrono::milliseconds(100);  ///< Between samples.
};

}  // namespace poolwatch::exporters
