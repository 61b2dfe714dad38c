#include "terminal/wait_notice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "terminal/palette.hpp"

namespace poolwatch::terminal {
namespace {

/// A job in the background would write over the user's prompt.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void count_seconds(const std::stop_token& stop, const std::string& activity) {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  bool has_written = false;
  while (!alarm.wait_for(lock, stop, 300ms, [&] { return stop.stop_requested(); })) {
    if (is_in_background()) continue;
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - began;
    std::fputs(fmt::format("\r{}... {:.1f} s", activity, waited.count()).c_str(), stderr);
    has_written = true;
  }
  if (has_written) std::fputs("\r\x1b[K", stderr);
}

}  // namespace

WaitNotice::WaitNotice(const std::string& activity) {
  if (is_smart_terminal(stderr)) writer_ = std::jthread(count_seconds, activity);
}

}  // namespace poolwatch::terminal
