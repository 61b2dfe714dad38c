#include "os/thread.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace poolwatch::os {
namespace {

/// Under a limit on address space, stacks leave this much for the heap, since even refusing work takes
/// memory.
constexpr std::size_t heap_reserve = std::size_t{32} << 20;

bool leaves_room_for_heap(const pthread_attr_t& attributes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return true;
  std::size_t stack_size = 0;
  pthread_attr_getstacksize(&attributes, &stack_size);
  const std::size_t size = stack_size + heap_reserve;
  void* trial = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, size) == 0;
}

struct Launch {
  const char* name;
  std::function<void()> body;
};

void* run_launch(void* argument) {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
  pthread_setname_np(pthread_self(), launch->name);
  launch->body();
  return nullptr;
}

}  // namespace

Thread::Thread(const ThreadTraits& traits, std::function<void()> body) {
  auto launch = std::make_unique<Launch>(Launch{traits.name, std::move(body)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = traits.stack_size == 0 ? 0 : pthread_attr_setstacksize(&attributes, traits.stack_size);
  if (error == 0 && traits.is_optional && !leaves_room_for_heap(attributes)) error = ENOMEM;
  pthread_t handle{};
  if (error == 0) error = pthread_create(&handle, &attributes, run_launch, launch.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category());
  static_cast<void>(launch.release());  // The thread owns it now.
  handle_ = handle;
}

void Thread::join() noexcept {
  if (const auto handle = std::exchange(handle_, std::nullopt)) pthread_join(*handle, nullptr);
}

void Thread::detach() noexcept {
  if (const auto handle = std::exchange(handle_, std::nullopt)) pthread_detach(*handle);
}

}  // namespace poolwatch::os
