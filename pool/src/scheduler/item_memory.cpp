// Memory for small items. Each thread keeps a few free blocks, and trades them in batches with one depot,
// because the thread that frees an item is seldom the one that made it. Blocks are reused, never returned.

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

class Depot {
 public:
  /// Fills the start of `blocks`, and says with how many.
  std::size_t take(void** blocks, std::size_t block_size) {
    const auto lock = enter();
    if (free_.empty()) carve(block_size);
    const std::size_t count = std::min(batch, free_.size());
    std::copy_n(free_.end() - static_cast<std::ptrdiff_t>(count), count, blocks);
    free_.resize(free_.size() - count);
    return count;
  }

  void give(void** blocks, std::size_t count) noexcept {
    const auto lock = enter();
    free_.insert(free_.end(), blocks, blocks + count);
  }

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  /// Avoids sleeping: the monitor would take a worker that sleeps here for a blocked one.
  std::unique_lock<std::mutex> enter() {
    for (int attempt = 0; attempt < 1000; ++attempt) {
      if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
      attempt < 16 ? os::relax(8) : std::this_thread::yield();
    }
    return std::unique_lock(mutex_);
  }

  void carve(std::size_t block_size) {
    constexpr std::size_t blocks = 4 * batch;
    // Room for every block there is, so that give() never allocates.
    if (carved_ + blocks > free_.capacity()) free_.reserve(2 * (carved_ + blocks));
    auto* slab = static_cast<std::byte*>(::operator new(blocks* block_size, std::align_val_t{cache_line}));
    for (std::size_t block = blocks; block-- > 0;) free_.push_back(slab + block * block_size);
    carved_ += blocks;
  }

  std::mutex mutex_;
  std::vector<void*> free_;
  std::size_t carved_ = 0;
};

Depot& depot(std::size_t size_class) {
  static auto* const depots = new std::array<Depot, 2>;  // Never destroyed: items may outlive main().
  // A child must not inherit a lock that another thread held.
  constexpr auto lock = [] { std::ranges::for_each(*depots, &Depot::lock); };
  constexpr auto unlock = [] { std::ranges::for_each(*depots, &Depot::unlock); };
  [[maybe_unused]] static const int once = pthread_atfork(lock, unlock, unlock);
  return (*depots)[size_class];
}

struct Shelf {
  std::size_t count = 0;
  std::size_t capacity = 0;  ///< 0 until the thread has arranged to empty its shelves when it ends.
  std::array<void*, 2 * batch> blocks{};
};

constinit thread_local std::array<Shelf, 2> shelves;

void open_shelves() {
  struct Closer {
    ~Closer() {
      for (std::size_t size_class = 0; size_class < shelves.size(); ++size_class) {
        depot(size_class)
            .give(shelves[size_class].blocks.data(), std::exchange(shelves[size_class].count, 0));
      }
    }
  };
  thread_local const Closer closer;
  for (Shelf& shelf : shelves) shelf.capacity = shelf.blocks.size();
}

[[gnu::noinline]] void restock(std::size_t size_class) {
  open_shelves();
  Shelf& shelf = shelves[size_class];
  shelf.count = depot(size_class).take(shelf.blocks.data(), (size_class + 1) * cache_line);
}

[[gnu::noinline]] void make_room(std::size_t size_class) {
  open_shelves();
  Shelf& shelf = shelves[size_class];
  if (shelf.count < shelf.capacity) return;
  shelf.count -= batch;
  depot(size_class).give(&shelf.blocks[shelf.count], batch);
}

}  // namespace

void* Item::operator new(std::size_t size) {  // NOLINT(misc-new-delete-overloads): the sized delete matches
  if (!is_small(size)) return ::operator new(size);
  Shelf& shelf = shelves[size_class_of(size)];
  if (shelf.count == 0) restock(size_class_of(size));
  // A free block is usually in the cache of the thread that freed it.
  if (shelf.count > look_ahead) os::prefetch_for_writing(shelf.blocks[shelf.count - look_ahead]);
  return shelf.blocks[--shelf.count];
}

void Item::operator delete(void* block, std::size_t size) noexcept {
  if (!is_small(size)) return ::operator delete(block);
  Shelf& shelf = shelves[size_class_of(size)];
  if (shelf.count == shelf.capacity) make_room(size_class_of(size));
  shelf.blocks[shelf.count++] = block;
}

}  // namespace poolwatch::detail
