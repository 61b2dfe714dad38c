#include "native/own_process.hpp"

#include <link.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proc/proc.hpp"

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
  ProcessStats stats = proc::read_process(getpid()).value_or(ProcessStats{.pid = getpid()});
  stats.open_descriptors = proc::count_open_descriptors(stats.pid);
  // The rest needs no descriptor, and the times are more exact than those in /proc.
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  stats.max_descriptors = static_cast<std::int64_t>(descriptors.rlim_cur);
  stats.start_time = process_start_time;
  stats.cpu = read_cpu_times();
  stats.assemblies = count_shared_objects();
  return stats;
}

}  // namespace poolwatch::native
