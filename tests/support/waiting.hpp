#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace poolwatch::testing {

/// Long enough that only a hang reaches it, even under a sanitizer on a busy machine.
inline constexpr std::chrono::seconds patience{60};

/// Polls until the condition holds; false if it never does.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

/// A hidden wait: threads sleep here until it opens, and the pool is not told.
class Gate {
 public:
  void open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    ++arrivals_;
    opened_.wait(lock, [this] { return open_; });
  }

  /// How many calls of wait() have begun.
  int arrivals() {
    const std::lock_guard lock(mutex_);
    return arrivals_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
  int arrivals_ = 0;
};

}  // namespace poolwatch::testing
