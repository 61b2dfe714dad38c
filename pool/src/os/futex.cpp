#include "os/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace poolwatch::os {

Deadline deadline_after(std::chrono::nanoseconds timeout) {
  const auto now = std::chrono::steady_clock::now();
  if (timeout >= std::chrono::steady_clock::time_point::max() - now) return std::nullopt;
  return now + std::max(timeout, std::chrono::nanoseconds::zero());
}

bool wait_while(const Futex& word, std::uint32_t value, Deadline deadline) {
  timespec until{};
  if (deadline) {
    const std::chrono::nanoseconds since_boot = deadline->time_since_epoch();
    until = {since_boot.count() / std::nano::den, since_boot.count() % std::nano::den};
  }
  while (word.load() == value) {
    // The bitset form takes an absolute time, so a spurious wake-up does not restart the wait.
    const long result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value,
                                deadline ? &until : nullptr, nullptr, FUTEX_BITSET_MATCH_ANY);
    if (result != 0 && errno == ETIMEDOUT) return word.load() != value;
  }
  return true;
}

void wake_all(const Futex& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace poolwatch::os
