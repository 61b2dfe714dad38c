#include "sampling/wall_clock.hpp"

#include <ctime>
#include <utility>

namespace poolwatch::sampling {
namespace {

Duration time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Time boot_time(const WallClock::Readings& readings) { return readings.wall - readings.since_boot; }

}  // namespace

WallClock::Readings WallClock::read_system() {
  // A thread that is stopped between the two readings would see a step that never was.
  constexpr std::chrono::milliseconds close_enough{10};
  while (true) {
    const Readings readings{time_since_boot(), std::chrono::system_clock::now()};
    if (time_since_boot() - readings.since_boot < close_enough) return readings;
  }
}

WallClock::WallClock(Read read) : read_(std::move(read)), boot_(boot_time(read_())) {}

Time WallClock::now() const { return boot_ + read_().since_boot; }

std::chrono::seconds WallClock::follow_step() {
  const Duration error = boot_time(read_()) - boot_;
  if (std::chrono::abs(error) < std::chrono::seconds(1)) return {};
  const auto step = std::chrono::round<std::chrono::seconds>(error);
  boot_ += step;
  return step;
}

}  // namespace poolwatch::sampling
