#include "server/limits.hpp"

#include <algorithm>

#include "admin/option_checks.hpp"

namespace poolwatch::serving {
namespace {

/// For the pool's readings of /proc, the I/O threads, refusals, the reserve and the handlers' own files.
constexpr int descriptors_set_aside = 192;

}  // namespace

void check_route_limits(int max_concurrency, std::chrono::milliseconds timeout) {
  check_range("max_concurrency", max_concurrency, 0);
  check_duration("timeout", timeout, 0);
}

ServerLimits effective_limits(ServerLimits limits, int descriptor_limit) {
  check_port_limits("work", limits.work);
  limits.admin = effective_admin_limits(limits.admin);
  check_duration("request_timeout", limits.request_timeout, 1);
  check_duration("shutdown_grace", limits.shutdown_grace, 0);
  check_range("max_queued", limits.max_queued, 0);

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
