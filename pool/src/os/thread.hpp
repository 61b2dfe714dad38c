#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

namespace poolwatch::os {

struct ThreadTraits {
  const char* name = "";       ///< Shows in top and gdb. At most 15 characters.
  std::size_t stack_size = 0;  ///< 0: the system's default.
  bool is_optional = false;    ///< It is refused if its stack would leave the heap little address space.
};

/// Like std::thread, which cannot be given a stack size. Destroying or overwriting one joins it.
class Thread {
 public:
  Thread() = default;
  /// Throws std::system_error.
  Thread(const ThreadTraits& traits, std::function<void()> body);
  Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}
  Thread& operator=(Thread&& other) noexcept {
    join();
    handle_ = std::exchange(other.handle_, std::nullopt);
    return *this;
  }
  ~Thread() { join(); }

  /// Does nothing if there is no thread.
  void join() noexcept;
  void detach() noexcept;

 private:
  std::optional<pthread_t> handle_;
};

}  // namespace poolwatch::os
