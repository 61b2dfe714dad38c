#include "workloads/burn_cpu.hpp"

#include <ctime>

namespace poolwatch::program {
namespace {

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void burn_cpu(std::chrono::nanoseconds amount, const std::stop_token& stop) {
  const auto end = thread_cpu_time() + amount;
  while (thread_cpu_time() < end && !stop.stop_requested()) {
    // Reading the clock is a system call. A few microseconds between two keep this user time.
    for (int i = 0; i < 5'000; ++i) asm volatile("");
  }
}

}  // namespace poolwatch::program
