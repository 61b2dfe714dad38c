#pragma once

#include <chrono>

namespace poolwatch::exporters {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;

inline double in_seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace poolwatch::exporters
