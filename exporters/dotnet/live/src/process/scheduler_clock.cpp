#include "process/scheduler_clock.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>

#include "live/session.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::live {
namespace {

/// From the line "se.exec_start : 1047685.739863", which is in milliseconds.
std::optional<Duration> last_run_in(std::string_view sched) {
  const std::size_t number = sched.find_first_of("0123456789", sched.find("\nse.exec_start"));
  double ms = 0;
  if (number != std::string_view::npos) std::from_chars(sched.begin() + number, sched.end(), ms);
  if (ms <= 0) return std::nullopt;
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double, std::milli>(ms));
}

std::optional<Duration> read_clock_of(int processor) {
  cpu_set_t allowed;
  if (processor < 0 || processor >= CPU_SETSIZE || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return std::nullopt;
  cpu_set_t only{};
  CPU_SET(processor, &only);
  if (sched_setaffinity(0, sizeof only, &only) != 0) return std::nullopt;
  const auto clock = last_run_in(proc::read_file("/proc/thread-self/sched").value_or(""));
  sched_setaffinity(0, sizeof allowed, &allowed);
  return clock;
}

}  // namespace

Duration SchedulerClock::since_last_run(std::string_view sched, int processor) {
  // In this time the clock falls behind by too little to matter.
  constexpr std::chrono::seconds reading_lasts{2};
  const auto last_run = last_run_in(sched);
  if (!last_run) return {};
  const auto [entry, is_new] = by_processor_.try_emplace(processor);
  Reading& reading = entry->second;
  if (is_new || now() - reading.taken > reading_lasts) {
    reading.clock = read_clock_of(processor);
    reading.taken = now();
  }
  return reading.clock ? std::max(*reading.clock + (now() - reading.taken) - *last_run, Duration())
                       : Duration();
}

}  // namespace poolwatch::dotnet::live
