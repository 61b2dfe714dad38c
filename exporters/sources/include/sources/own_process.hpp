#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace poolwatch::exporters {

struct CpuTimes {
  std::chrono::nanoseconds user{};
  std::chrono::nanoseconds system{};
};

/// The optional parts come from /proc, which cannot be opened when descriptors have run out.
struct ProcessStats {
  int pid = 0;
  std::chrono::system_clock::time_point start_time{};
  CpuTimes cpu{};
  int shared_objects = 0;
  std::uint64_t max_descriptors = 0;
  std::optional<std::int64_t> open_descriptors{};
  std::optional<std::int64_t> threads{};
  std::optional<std::int64_t> resident_bytes{};
  std::optional<std::int64_t> virtual_bytes{};
};

CpuTimes read_cpu_times();
ProcessStats read_process_stats();

}  // namespace poolwatch::exporters
