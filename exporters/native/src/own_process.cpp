#include "native/own_process.hpp"

#include <link.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace poolwatch::native {
namespace {

const auto process_start_time = std::chrono::system_clock::now();

int count_shared_objects() {
  int count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info*, std::size_t, void* counter) {
        ++*static_cast<int*>(counter);
        return 0;
      },
      &count);
  return count;
}

std::optional<std::int64_t> count_descriptors() {
  constexpr const char* folder = "/proc/self/fd";
  // Since Linux 6.2 the size is the count. Listing 10,000 connections would cost more than the whole scrape.
  if (struct stat status{}; stat(folder, &status) == 0 && status.st_size > 0) return status.st_size;
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) return std::nullopt;
  return std::distance(entries, {}) - 1;  // Less the listing's own.
}

void read_status_file(ProcessStats& stats) {
  std::ifstream file("/proc/self/status");
  for (std::string line; std::getline(file, line);) {
    const auto number = [&] { return std::stoll(line.substr(line.find(':') + 1)); };
    if (line.starts_with("Threads:")) stats.threads = number();
    if (line.starts_with("VmRSS:")) stats.resident_bytes = number() * 1024;
    if (line.starts_with("VmSize:")) stats.virtual_bytes = number() * 1024;
  }
}

}  // namespace

CpuTimes read_cpu_times() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto duration = [](timeval time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  };
  return {duration(usage.ru_utime), duration(usage.ru_stime)};
}

ProcessStats read_process_stats() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  ProcessStats stats{.pid = getpid(),
                     .start_time = process_start_time,
                     .cpu = read_cpu_times(),
                     .assemblies = count_shared_objects(),
                     .max_descriptors = static_cast<std::int64_t>(descriptors.rlim_cur),
                     .open_descriptors = count_descriptors()};
  read_status_file(stats);
  return stats;
}

}  // namespace poolwatch::native
