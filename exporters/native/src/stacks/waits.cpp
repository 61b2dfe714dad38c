#include "stacks/waits.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace poolwatch::native {
namespace {

/// What is built on a futex.
enum class Primitive : std::uint8_t { unknown, mutex, shared_mutex, condition, semaphore, task };

/// Decided by the innermost known function among those that the user's code called.
Primitive primitive_in(const CallStack& stack) {
  static constexpr auto markers = std::to_array<std::pair<std::string_view, Primitive>>({
      {"pthread_mutex_", Primitive::mutex},
      {"pthread_rwlock_", Primitive::shared_mutex},
      {"pthread_cond_", Primitive::condition},
      {"sem_wait", Primitive::semaphore},
      {"sem_timedwait", Primitive::semaphore},
      {"sem_clockwait", Primitive::semaphore},
      {"std::counting_semaphore::", Primitive::semaphore},
      {"std::__atomic_semaphore::", Primitive::semaphore},
      {"std::__atomic_futex_unsigned", Primitive::task},  // A future.
      {"std::latch::", Primitive::task},
      {"std::thread::join", Primitive::task},
      {"poolwatch::detail::TaskCore::", Primitive::task},
  });
  for (const Site& frame : std::span(stack.frames).first(stack.users_frame)) {
    for (const auto& [marker, primitive] : markers) {
      if (frame.function.find(marker) != std::string::npos) return primitive;
    }
  }
  return Primitive::unknown;
}

NativeWait futex_wait(const SystemCall& call, const CallStack& stack) {
  const auto [word, operation, expected, timeout, unused_word, unused_mask] = call.arguments;
  // glibc's condition variable and shared mutex each sleep on either half of one 8-byte word.
  NativeWait wait{.queue = word - word % 8, .has_timeout = timeout != 0};
  Primitive primitive = primitive_in(stack);
  // Once woken, a condition variable's waiter takes its mutex back, with another operation.
  if (primitive == Primitive::condition && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT)
    primitive = Primitive::mutex;

  switch (primitive) {
    case Primitive::mutex:
      wait.target.kind = WaitKind::lock;
      wait.holder_field = word + offsetof(pthread_mutex_t, __data.__owner);
      break;
    case Primitive::shared_mutex:
      wait.target.kind = WaitKind::lock;
      wait.holder_field = wait.queue - offsetof(pthread_rwlock_t, __data.__wrphase_futex) +
                          offsetof(pthread_rwlock_t, __data.__cur_writer);
      break;
    case Primitive::semaphore: wait.target.kind = WaitKind::permit; break;
    case Primitive::task: return {.target = {.kind = WaitKind::task}, .has_timeout = wait.has_timeout};
    case Primitive::condition:
    case Primitive::unknown: break;
  }
  return wait;
}

NativeWait file_lock_wait(int descriptor) {
  return {.target = {.kind = WaitKind::lock, .name = target_of(descriptor).name}};
}

}  // namespace

NativeWait wait_of(const SystemCall& call, const CallStack& stack) {
  const auto descriptor = static_cast<int>(call.arguments[0]);
  switch (call.number) {
    case SYS_futex: return futex_wait(call, stack);

    case SYS_nanosleep:
    case SYS_clock_nanosleep: return {.target = {.kind = WaitKind::sleep}};

    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sendfile:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_connect:
    case SYS_accept:
    case SYS_accept4: return {.target = target_of(descriptor)};

#ifdef __x86_64__
    case SYS_poll: return {.target = main_target_of(descriptors_of_poll(call))};
    case SYS_select: return {.target = main_target_of(descriptors_of_select(call))};
    case SYS_epoll_wait: return {.target = main_target_of(descriptors_of_epoll(call))};
#endif
    case SYS_ppoll: return {.target = main_target_of(descriptors_of_poll(call))};
    case SYS_pselect6: return {.target = main_target_of(descriptors_of_select(call))};
    case SYS_epoll_pwait: return {.target = main_target_of(descriptors_of_epoll(call))};

    case SYS_openat: return {.target = {.kind = WaitKind::file}};
    case SYS_flock: return file_lock_wait(descriptor);
    case SYS_fcntl:
      if (call.arguments[1] == F_SETLKW || call.arguments[1] == F_OFD_SETLKW)
        return file_lock_wait(descriptor);
      return {};

    default: return {};
  }
}

}  // namespace poolwatch::native
