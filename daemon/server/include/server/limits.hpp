#pragma once

#include <chrono>

#include "poolwatch/server_options.hpp"

namespace poolwatch::serving {

// All of these throw std::invalid_argument, naming the value and its range.

/// The limits with each 0 replaced by what it stands for.
ServerLimits effective_limits(ServerLimits limits, int descriptor_limit);
int effective_io_threads(int io_threads, int processor_count);

void check_route_limits(int max_concurrency, std::chrono::milliseconds timeout);

}  // namespace poolwatch::serving
