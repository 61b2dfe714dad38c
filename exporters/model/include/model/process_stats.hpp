#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace poolwatch {
inline namespace model {

struct CpuTimes {
  std::chrono::nanoseconds user{};
  std::chrono::nanoseconds system{};

  std::chrono::nanoseconds total() const { return user + system; }
};

/// The process that a pool lives in. The optional parts come from /proc or from its runtime, and may be
/// unknown.
struct ProcessStats {
  int pid = 0;
  std::chrono::system_clock::time_point start_time{};
  CpuTimes cpu{};
  std::optional<std::int64_t> assemblies{};  ///< In a C++ process, its shared objects.
  std::optional<std::int64_t> max_descriptors{};
  std::optional<std::int64_t> open_descriptors{};
  std::optional<std::int64_t> threads{};
  std::optional<std::int64_t> resident_bytes{};
  std::optional<std::int64_t> virtual_bytes{};
  std::optional<std::int64_t> timers{};            ///< Of a .NET runtime. A server's are in HttpStats.
  std::optional<std::int64_t> lock_contentions{};  ///< Of a .NET runtime; a total.
};

}  // namespace model
}  // namespace poolwatch
