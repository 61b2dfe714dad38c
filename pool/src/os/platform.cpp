#include "os/platform.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <span>
#include <string_view>

namespace poolwatch::os {
namespace {

/// The start of a file under /proc/self/task; empty if it cannot be read.
std::string_view read_task_file(ThreadId thread, const char* file, std::span<char> buffer) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread.tid, file);
  const int descriptor = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const ssize_t size = read(descriptor, buffer.data(), buffer.size());
  close(descriptor);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::optional<std::chrono::nanoseconds> read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

ThreadId ThreadId::current() {
  ThreadId self{.tid = gettid()};
  pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
  return self;
}

InheritedThreadState Platform::state_for_new_threads() const {
  const pid_t reference = reference_thread_.load();
  return reference == 0 ? inherited_ : inherited_.updated_from(reference);
}

bool Platform::caller_has_pools_priority() const {
  return Priority::of(0) == state_for_new_threads().priority();
}

Thread Platform::start_thread(const ThreadTraits& traits, std::function<void()> body) {
  return {traits, [state = state_for_new_threads(), body = std::move(body)] {
            state.apply();
            body();
          }};
}

ThreadState Platform::thread_state(ThreadId thread) {
  std::array<char, 64> buffer{};
  const auto stat = read_task_file(thread, "stat", buffer);
  // "tid (name) state ...", where the name may itself hold a parenthesis.
  const auto name_end = stat.rfind(')');
  if (name_end == std::string_view::npos || name_end + 2 >= stat.size()) return ThreadState::unknown;
  const char state = stat[name_end + 2];
  return state == 'S' || state == 'D' || state == 'I' ? ThreadState::asleep : ThreadState::runnable;
}

std::optional<WaitCause> Platform::wait_cause(ThreadId thread) {
  std::array<char, 64> buffer{};
  const auto system_call = read_task_file(thread, "syscall", buffer);
  if (system_call.starts_with("running")) return std::nullopt;
  return WaitCause::parse(system_call);
}

std::optional<std::chrono::nanoseconds> thread_cpu_time(ThreadId thread) {
  return read_clock(thread.cpu_clock);
}

std::chrono::nanoseconds process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID).value(); }

std::string wait_channel(ThreadId thread) {
  std::array<char, 128> buffer{};
  const auto channel = read_task_file(thread, "wchan", buffer);
  // "0" stands for running or hidden; a suffix such as ".constprop.0" is the compiler's.
  return std::string(channel == "0" ? "" : channel.substr(0, channel.find('.')));
}

}  // namespace poolwatch::os
