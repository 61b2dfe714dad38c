#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/observation.hpp"

namespace poolwatch::exporters {

enum class ChangeKind : std::uint8_t { start, stop, limits };

/// The enumerator's name.
std::string_view to_string(ChangeKind kind);

/// Something that was done to a source, and may explain its charts.
struct Change {
  Time time{};
  ChangeKind kind{};
  std::string text{};
};

/// For the first observation of an incarnation.
std::string describe_start(const Observation& pool, bool is_restart);

/// Read off two observations, so that it does not matter who set the limits. Nothing if they are the same.
std::optional<std::string> describe_new_limits(const Observation& before, const Observation& after);

}  // namespace poolwatch::exporters
