#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "poolwatch/server_options.hpp"
#include "poolwatch/stats.hpp"

/// The server's longer log lines.
namespace poolwatch::serving {

/// The effective settings, as "name=value" pairs.
std::string describe_limits(const Stats& pool, int io_threads, const ServerLimits& limits);

/// What a shutdown is still waiting for. `origins` replaces those of the lanes that it names.
std::string describe_stuck(const Stats& pool, const std::map<std::string, std::string>& origins,
                           const std::map<std::string, std::int64_t>& unanswered);

LogLevel level_of(const Event& event);

}  // namespace poolwatch::serving
