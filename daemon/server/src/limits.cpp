#include "server/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

namespace poolwatch::serving {
namespace {

constexpr int default_admin_connections = 64;
/// For the pool's readings of /proc, the I/O threads, refusals, the reserve and the handlers' own files.
constexpr int descriptors_set_aside = 192;
constexpr std::int64_t largest_count = std::numeric_limits<int>::max();

void check_range(std::string_view name, auto value, std::int64_t least, std::int64_t most = largest_count,
                 std::string_view unit = "") {
  if (std::cmp_less(value, least) || std::cmp_greater(value, most)) {
    throw std::invalid_argument(
        fmt::format("{} must be from {} to {}{}, not {}", name, least, most, unit, value));
  }
}

void check_port_limits(const std::string& port, const PortLimits& limits) {
  check_range(port + ".max_connections", limits.max_connections, 0);
  check_range(port + ".max_header_bytes", limits.max_header_bytes, 64);
  check_range(port + ".max_body_bytes", limits.max_body_bytes, 0);
  check_duration(port + ".read_timeout", limits.read_timeout, 1);
  check_duration(port + ".write_timeout", limits.write_timeout, 1);
  check_duration(port + ".keep_alive_timeout", limits.keep_alive_timeout, 1);
}

}  // namespace

void check_duration(std::string_view name, std::chrono::milliseconds value, int least_ms) {
  // Far from where adding it to a time in nanoseconds would overflow.
  constexpr std::chrono::milliseconds longest = std::chrono::days(3650);
  check_range(name, value.count(), least_ms, longest.count(), " ms");
}

void check_route_limits(int max_concurrency, std::chrono::milliseconds timeout) {
  check_range("max_concurrency", max_concurrency, 0);
  check_duration("timeout", timeout, 0);
}

ServerLimits effective_limits(ServerLimits limits, int descriptor_limit) {
  check_port_limits("work", limits.work);
  check_port_limits("admin", limits.admin);
  check_duration("request_timeout", limits.request_timeout, 1);
  check_duration("shutdown_grace", limits.shutdown_grace, 0);
  check_range("max_queued", limits.max_queued, 0);

  if (limits.admin.max_connections == 0) limits.admin.max_connections = default_admin_connections;
  if (limits.work.max_connections == 0) {
    const int left = std::max(descriptor_limit - limits.admin.max_connections, 0) - descriptors_set_aside;
    limits.work.max_connections = std::max({left, descriptor_limit / 4, 1});
  }
  if (limits.max_queued == 0) limits.max_queued = std::max(limits.work.max_connections / 2, 1);
  return limits;
}

int effective_io_threads(int io_threads, int processor_count) {
  check_range("io_threads", io_threads, 0, 1024);
  return io_threads != 0 ? io_threads : std::max(processor_count / 4, 1);
}

}  // namespace poolwatch::serving
