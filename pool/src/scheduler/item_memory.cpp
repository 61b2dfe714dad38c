// Memory for small items. Each thread keeps a few free blocks, and exchanges them in batches with one shared
// list, because the thread that frees an item is seldom the one that made it. Blocks are reused, never
// returned.

#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>
#include <vector>

#include "os/processor_hints.hpp"
#include "poolwatch/detail/item.hpp"
#include "scheduler/basics.hpp"

namespace poolwatch::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t size_classes = 0;  // Reuse would hide a use after free.
#else
constexpr std::size_t size_classes = 2;
#endif
constexpr std::size_t batch = 128;
constexpr std::size_t look_ahead = 8;

constexpr std::size_t size_class_of(std::size_t size) { return (size - 1) / cache_line; }
constexpr bool is_small(std::size_t size) { return size <= size_classes * cache_line; }

class SharedFreeList {
 public:
  /// Fills the start of `blocks`, and says with how many.
  std::size_t take(void** blocks, std::size_t block_size) {
    const auto lock = lock_without_sleeping();
    if (free_.empty()) allocate_slab(block_size);
    const std::size_t count = std::min(batch, free_.size());
    std::copy_n(free_.end() - static_cast<std::ptrdiff_t>(count), count, blocks);
    free_.resize(free_.size() - count);
    return count;
  }

  void give(void** blocks, std::size_t count) noexcept {
    const auto lock = lock_without_sleeping();
    free_.insert(free_.end(), blocks, blocks + count);
  }

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  /// Avoids sleeping: the monitor would take a worker that sleeps here for a blocked one.
  std::unique_lock<std::mutex> lock_without_sleeping() {
    for (int attempt = 0; attempt < 1000; ++attempt) {
      if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
      if (attempt < 16) {
        os::relax(8);
      } else {
        std::this_thread::yield();
      }
    }
    return std::unique_lock(mutex_);
  }

  void allocate_slab(std::size_t block_size) {
    constexpr std::size_t blocks = 4 * batch;
    // Room for every block there is, so that give() never allocates.
    if (allocated_ + blocks > free_.capacity()) free_.reserve(2 * (allocated_ + blocks));
    auto* slab = static_cast<std::byte*>(::operator new(blocks* block_size, std::align_val_t{cache_line}));
    for (std::size_t block = blocks; block-- > 0;) free_.push_back(slab + block * block_size);
    allocated_ += blocks;
  }

  std::mutex mutex_;
  std::vector<void*> free_;
  std::size_t allocated_ = 0;
};

SharedFreeList& shared_list(std::size_t size_class) {
  static auto* const lists = new std::array<SharedFreeList, 2>;  // Never destroyed: items may outlive main().
  // A child must not inherit a lock that another thread held.
  constexpr auto lock = [] { std::ranges::for_each(*lists, &SharedFreeList::lock); };
  constexpr auto unlock = [] { std::ranges::for_each(*lists, &SharedFreeList::unlock); };
  [[maybe_unused]] static const int once = pthread_atfork(lock, unlock, unlock);
  return (*lists)[size_class];
}

struct ThreadFreeList {
  std::size_t count = 0;
  std::size_t capacity = 0;  ///< 0 until the thread has arranged to return its blocks when it ends.
  std::array<void*, 2 * batch> blocks{};
};

constinit thread_local std::array<ThreadFreeList, 2> thread_lists;

void return_blocks_at_thread_exit() {
  struct AtThreadExit {
    ~AtThreadExit() {
      for (std::size_t size_class = 0; size_class < thread_lists.size(); ++size_class) {
        shared_list(size_class)
            .give(thread_lists[size_class].blocks.data(), std::exchange(thread_lists[size_class].count, 0));
      }
    }
  };
  thread_local const AtThreadExit at_thread_exit;
  for (ThreadFreeList& list : thread_lists) list.capacity = list.blocks.size();
}

[[gnu::noinline]] void refill(std::size_t size_class) {
  return_blocks_at_thread_exit();
  ThreadFreeList& list = thread_lists[size_class];
  list.count = shared_list(size_class).take(list.blocks.data(), (size_class + 1) * cache_line);
}

[[gnu::noinline]] void make_room(std::size_t size_class) {
  return_blocks_at_thread_exit();
  ThreadFreeList& list = thread_lists[size_class];
  if (list.count < list.capacity) return;
  list.count -= batch;
  shared_list(size_class).give(&list.blocks[list.count], batch);
}

}  // namespace

void* Item::operator new(std::size_t size) {  // NOLINT(misc-new-delete-overloads): the sized delete matches
  if (!is_small(size)) return ::operator new(size);
  ThreadFreeList& list = thread_lists[size_class_of(size)];
  if (list.count == 0) refill(size_class_of(size));
  // A free block is usually in the cache of the thread that freed it.
  if (list.count > look_ahead) os::prefetch_for_writing(list.blocks[list.count - look_ahead]);
  return list.blocks[--list.count];
}

void Item::operator delete(void* block, std::size_t size) noexcept {
  if (!is_small(size)) return ::operator delete(block);
  ThreadFreeList& list = thread_lists[size_class_of(size)];
  if (list.count == list.capacity) make_room(size_class_of(size));
  list.blocks[list.count++] = block;
}

}  // namespace poolwatch::detail
