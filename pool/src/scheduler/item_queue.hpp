#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "os/processor_hints.hpp"
#include "poolwatch/detail/item.hpp"
#include "scheduler/basics.hpp"

namespace poolwatch::detail {

/// An unbounded FIFO for any number of threads: one compare-and-swap to push, and one to pop.
///
/// It is a chain of rings. A full ring is sealed and followed by one of twice the size; only that step takes
/// a lock. Old rings are kept, which costs less than the newest one does and spares us memory reclamation.
class ItemQueue {
 public:
  /// The first ring's capacity is a power of two.
  explicit ItemQueue(std::size_t capacity = 64) : first_(capacity) {}

  /// Counts as pushed from a seq_cst step on, which the wake protocol relies on.
  void push(Item* item) {
    for (Ring* ring = back_.load(); !ring->try_push(item); ring = back_.load()) grow(*ring);
  }

  /// Null if the queue is empty, or for the moment in which its oldest item is still being written.
  Item* pop() {
    if (peeked_.load() != nullptr) [[unlikely]] {
      if (Item* item = peeked_.exchange(nullptr)) {
        peeked_count_.fetch_sub(1);
        return item;
      }
    }
    for (Ring* ring = front_.load();; ring = front_.load()) {
      if (Item* item = ring->try_pop()) return item;
      Ring* next = ring->next.load();
      if (next == nullptr || ring->head.load() != ring->pushed()) return nullptr;
      front_.compare_exchange_strong(ring, next);
    }
  }

  /// Pops the oldest item if it is a job that was revoked. For one thread only.
  Item* pop_if_revoked();

  std::uint64_t pushed() const {
    const Ring* ring = back_.load();
    return ring->base + ring->pushed();
  }

  /// Read it before pushed(): their difference then errs towards "not empty".
  std::uint64_t popped() const {
    const Ring* ring = front_.load();
    const std::uint64_t taken = ring->base + ring->head.load();
    return taken - std::min(taken, peeked_count_.load());
  }

  bool empty() const {
    const std::uint64_t gone = popped();
    return gone == pushed();
  }

 private:
  /// A slot holds an item's address, with the parity of its lap in the lowest bit. So consumers never write
  /// to a slot: they read it, then win it by advancing the head.
  struct Ring {
    static constexpr std::uint64_t sealed = std::uint64_t{1} << 63;
    static constexpr int backoff = 128;
    static constexpr std::uint64_t look_ahead = 6;

    explicit Ring(std::size_t capacity) : slots(capacity), capacity(capacity) {}

    std::uintptr_t lap_bit(std::uint64_t position) const { return (position & capacity) == 0 ? 1 : 0; }
    std::atomic<std::uintptr_t>& slot(std::uint64_t position) { return slots[position & (capacity - 1)]; }
    std::uint64_t pushed() const { return tail.load() & ~sealed; }

    bool try_push(Item* item) {
      std::uint64_t position = tail.load();
      do {
        // A sealed tail is beyond any bound.
        if (position >= free_until.load()) {
          const std::uint64_t bound = head.load() + capacity;
          if (position >= bound) return false;
          free_until.store(bound);
        }
      } while (!tail.compare_exchange_weak(position, position + 1));
      // Release publishes the item's contents; the exchange above has done the wake protocol's part.
      slot(position).store(reinterpret_cast<std::uintptr_t>(item) | lap_bit(position),
                           std::memory_order_release);
      os::prefetch_for_writing(&slot(position + 32));
      return true;
    }

    Item* try_pop() {
      int lost_races = 0;
      for (std::uint64_t position = head.load();;) {
        const std::uintptr_t entry = slot(position).load();
        if ((entry & 1) != lap_bit(position)) {
          const std::uint64_t tried = std::exchange(position, head.load());
          if (tried == position) return nullptr;
        } else if (head.compare_exchange_strong(position, position + 1)) {
          __builtin_prefetch(item_in(slot(position + look_ahead).load()));
          return item_in(entry);
        } else {
          // Items this short are taken faster by one consumer than by two that pass a cache line to and fro.
          if (++lost_races == 1) {
            os::relax(backoff);
          } else {
            std::this_thread::yield();
          }
          position = head.load();
        }
      }
    }

    static Item* item_in(std::uintptr_t entry) {
      return reinterpret_cast<Item*>(entry & ~std::uintptr_t{1});  // NOLINT(performance-no-int-to-ptr)
    }

    std::vector<std::atomic<std::uintptr_t>> slots;
    const std::uint64_t capacity;
    std::uint64_t base = 0;  ///< Items pushed to earlier rings.
    std::atomic<Ring*> next = nullptr;
    alignas(cache_line) std::atomic<std::uint64_t> head = 0;
    alignas(cache_line) std::atomic<std::uint64_t> tail = 0;
    std::atomic<std::uint64_t> free_until = 0;  ///< Spares producers a look at the consumers' cache line.
  };

  void grow(Ring& full);

  Ring first_;
  std::atomic<Ring*> front_ = &first_;
  std::atomic<Ring*> back_ = &first_;
  // An item cannot be examined without popping it. pop_if_revoked() keeps one that was not revoked here,
  // where pop() finds it first. It counts as queued throughout.
  std::atomic<Item*> peeked_ = nullptr;
  std::atomic<std::uint64_t> peeked_count_ = 0;
  std::mutex growing_;
  std::vector<std::unique_ptr<Ring>> later_rings_;
};

}  // namespace poolwatch::detail
