// For LD_PRELOAD. With FAIL_THREADS_AFTER=N, only N threads ever start. With FAIL_THREADS_WHILE=FILE, none
// starts while FILE exists, and each refusal adds a line to it. With FAIL_PROC set, nothing under /proc can
// be opened. With FAIL_NEW_WHILE=FILE, one `new` in twenty on an I/O thread fails while FILE exists. With
// HANG_DISK_WHILE=FILE, a write at an offset waits while FILE exists.

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/types.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <new>
#include <random>
#include <string_view>

namespace {

template <class Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// Each has a name of its own in C++, so that it need not match the system's declaration.
int start_thread(void* thread, const void* attributes, void* body, void* argument) asm("pthread_create");
int open_file(const char* path, int flags, mode_t mode) asm("open");
void* allocate(std::size_t size) asm("_Znwm");
ssize_t write_at(int file, const void* bytes, std::size_t count, off64_t offset) asm("pwrite64");

int start_thread(void* thread, const void* attributes, void* body, void* argument) {
  static std::atomic<int> started = 0;
  const char* limit = std::getenv("FAIL_THREADS_AFTER");
  if (limit != nullptr && started++ >= std::atoi(limit)) return EAGAIN;
  const char* flag_file = std::getenv("FAIL_THREADS_WHILE");
  // Opened for update, so that a file that has just been removed is not made again.
  std::fstream refusals(flag_file != nullptr ? flag_file : "", std::ios::in | std::ios::out | std::ios::ate);
  if (refusals << "refused\n") return EAGAIN;
  return next(start_thread, "pthread_create")(thread, attributes, body, argument);
}

void* allocate(std::size_t size) {
  static const auto real = next(allocate, "_Znwm");
  static const char* const flag_file = std::getenv("FAIL_NEW_WHILE");
  thread_local std::minstd_rand random;
  if (flag_file != nullptr && random() % 20 == 0) {
    std::array<char, 16> name{};
    ::prctl(PR_GET_NAME, name.data());
    if (name.data() == std::string_view("poolwatch-io") && ::access(flag_file, F_OK) == 0)
      throw std::bad_alloc();
  }
  return real(size);
}

ssize_t write_at(int file, const void* bytes, std::size_t count, off64_t offset) {
  static const char* const flag_file = std::getenv("HANG_DISK_WHILE");
  while (flag_file != nullptr && ::access(flag_file, F_OK) == 0) ::usleep(10'000);
  return next(write_at, "pwrite64")(file, bytes, count, offset);
}

int open_file(const char* path, int flags, mode_t mode) {
  if (std::getenv("FAIL_PROC") != nullptr && std::string_view(path).starts_with("/proc/")) {
    errno = EACCES;
    return -1;
  }
  return next(open_file, "open")(path, flags, mode);
}
