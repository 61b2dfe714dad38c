#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "poolwatch/port_limits.hpp"

/// All of these throw std::invalid_argument, naming the value and its range.
namespace poolwatch::serving {

void check_range(std::string_view name, std::int64_t value, std::int64_t least,
                 std::int64_t most = std::numeric_limits<int>::max(), std::string_view unit = "");
void check_duration(std::string_view name, std::chrono::milliseconds value, int least_ms);
void check_port_limits(const std::string& port, const PortLimits& limits);

/// The limits with a 0 replaced by what it stands for.
PortLimits effective_admin_limits(PortLimits limits);

}  // namespace poolwatch::serving
