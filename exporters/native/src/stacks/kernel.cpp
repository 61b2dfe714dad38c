#include "stacks/kernel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <stdexcept>
#include <string>
#include <system_error>

namespace poolwatch::native {
namespace {

[[noreturn]] void refuse_stacks(int error) {
  throw std::runtime_error(
      fmt::format("no stacks, since /proc/self/task/*/syscall cannot be read: {}{}",
                  std::generic_category().message(error),
                  error == EACCES ? ". After a change of user, call prctl(PR_SET_DUMPABLE, 1)" : ""));
}

}  // namespace

std::optional<SystemCall> system_call_of(pid_t thread) {
  std::array<char, 256> text{};  // Nine numbers of at most 19 characters.
  const int file = open(fmt::format("/proc/self/task/{}/syscall", thread).c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_read = file >= 0 && read(file, text.data(), text.size() - 1) > 0;
  const int error = errno;
  if (file >= 0) close(file);
  // The file of a thread that is ending may be refused in any of several ways. That of the caller is not.
  if (!is_read && thread == gettid()) refuse_stacks(error);
  if (!is_read) {
    system_call_of(gettid());
    return std::nullopt;
  }

  char* rest = nullptr;
  SystemCall call{.number = std::strtol(text.data(), &rest, 10)};
  if (rest == text.data()) return std::nullopt;  // "running"
  const auto next = [&rest] { return std::strtoull(rest, &rest, 16); };
  if (call.number >= 0) {
    for (std::uint64_t& argument : call.arguments) argument = next();
  }
  call.stack_pointer = next();
  call.program_counter = next();
  return call;
}

std::optional<Duration> cpu_time_of(pid_t thread) {
  // The kernel's encoding of a thread's clock. pthread_getcpuclockid() needs a handle, which may dangle.
  constexpr unsigned scheduler_clock_of_a_thread = 6;
  const auto clock =
      static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | scheduler_clock_of_a_thread);
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool read_memory(MemoryAddress from, std::span<std::byte> into) {
  const iovec local{into.data(), into.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel follows it.
  const iovec remote{reinterpret_cast<void*>(from), into.size()};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == static_cast<ssize_t>(into.size());
}

}  // namespace poolwatch::native
