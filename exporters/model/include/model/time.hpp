#pragma once

#include <chrono>

/// The types that pass between parts. The namespace is inline, since every part uses them on most lines.
namespace poolwatch {
inline namespace model {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;

inline double in_seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace model
}  // namespace poolwatch
