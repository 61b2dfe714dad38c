#include "reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "text/duration.hpp"

namespace poolwatch::serving {

std::string describe_limits(const Stats& pool, int io_threads, const ServerLimits& limits) {
  return fmt::format(
      "policy={} min_threads={} max_threads={} io_threads={} max_connections={} max_queued={} "
      "request_timeout={} shutdown_grace={} processor_count={} ({})",
      to_string(pool.policy), pool.min_threads, pool.max_threads, io_threads, limits.work.max_connections,
      limits.max_queued, text::written(limits.request_timeout), text::written(limits.shutdown_grace),
      pool.processor_count, pool.processor_count_source);
}

std::string describe_stuck(const Stats& pool, const std::map<std::string, std::string>& origins,
                           const std::map<std::string, std::int64_t>& unanswered) {
  std::vector<std::string> parts;
  for (const LaneStats& lane : pool.lanes) {
    const std::int64_t requests = unanswered.contains(lane.name) ? unanswered.at(lane.name) : 0;
    if (requests + lane.running + lane.blocked + lane.queued == 0) continue;
    const std::string& origin = origins.contains(lane.name) ? origins.at(lane.name) : lane.origin;
    parts.push_back(fmt::format("{}{}: {} unanswered, {} running, {} blocked, {} queued", lane.name,
                                origin.empty() ? "" : " (" + origin + ")", requests, lane.running,
                                lane.blocked, lane.queued));
  }
  if (pool.dedicated_threads != 0)
    parts.push_back(fmt::format("dedicated threads: {}", pool.dedicated_threads));
  return parts.empty() ? "a coroutine or an operation that is still pending"
                       : fmt::format("{}", fmt::join(parts, "; "));
}

LogLevel level_of(const Event& event) {
  switch (event.kind) {
    case Event::Kind::goal_changed: return LogLevel::debug;
    case Event::Kind::lane_limit_changed: return LogLevel::info;
    case Event::Kind::thread_start_failed:
    case Event::Kind::thread_states_unreadable: return LogLevel::warn;
    case Event::Kind::unobserved_exception: break;
  }
  return LogLevel::error;
}

}  // namespace poolwatch::serving
