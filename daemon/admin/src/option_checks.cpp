#include "admin/option_checks.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace poolwatch::serving {

void check_range(std::string_view name, std::int64_t value, std::int64_t least, std::int64_t most,
                 std::string_view unit) {
  if (value < least || value > most) {
    throw std::invalid_argument(
        fmt::format("{} must be from {} to {}{}, not {}", name, least, most, unit, value));
  }
}

void check_duration(std::string_view name, std::chrono::milliseconds value, int least_ms) {
  // Far from where adding it to a time in nanoseconds would overflow.
  constexpr std::chrono::milliseconds longest = std::chrono::days(3650);
  check_range(name, value.count(), least_ms, longest.count(), " ms");
}

void check_port_limits(const std::string& port, const PortLimits& limits) {
  check_range(port + ".max_connections", limits.max_connections, 0);
  check_range(port + ".max_header_bytes", static_cast<std::int64_t>(limits.max_header_bytes), 64);
  check_range(port + ".max_body_bytes", static_cast<std::int64_t>(limits.max_body_bytes), 0);
  check_duration(port + ".read_timeout", limits.read_timeout, 1);
  check_duration(port + ".write_timeout", limits.write_timeout, 1);
  check_duration(port + ".keep_alive_timeout", limits.keep_alive_timeout, 1);
}

PortLimits effective_admin_limits(PortLimits limits) {
  constexpr int default_connections = 64;
  check_port_limits("admin", limits);
  if (limits.max_connections == 0) limits.max_connections = default_connections;
  return limits;
}

}  // namespace poolwatch::serving
