#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "poolwatch/detail/item.hpp"
#include "scheduler/basics.hpp"

namespace poolwatch::detail {

/// Work items of one worker: the owner takes the newest, thieves take the oldest (Chase and Lev's deque).
/// push(), pop() and pop_if_newest() are for the owner's thread; the rest is for any thread.
///
/// Slots are relaxed throughout: the store to `bottom_` publishes them, and the exchange on `top_` tells a
/// thief whether what it read was still there.
class WorkDeque {
 public:
  /// The capacity is a power of two, and doubles when it runs out.
  explicit WorkDeque(std::size_t capacity = 32) : newest_ring_(std::make_unique<Ring>(capacity)) {}

  /// Ends in a seq_cst store, which the wake protocol relies on.
  void push(Item* item) {
    const std::int64_t bottom = bottom_.load();
    if (bottom - top_.load() >= std::ssize(newest_ring_->slots)) grow();
    newest_ring_->at(bottom).store(item, std::memory_order_relaxed);
    bottom_.store(bottom + 1);
  }

  Item* pop() {
    const std::int64_t last = bottom_.load() - 1;
    if (last < top_.load()) return nullptr;
    bottom_.store(last);  // Before reading `top_`: either we see the thief, or it sees us.
    std::int64_t top = top_.load();
    Item* item = newest_ring_->at(last).load(std::memory_order_relaxed);
    if (top < last) return item;
    // The only item: take it with the same compare-and-swap as a thief.
    const bool won = top == last && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(last + 1);
    return won ? item : nullptr;
  }

  bool pop_if_newest(const Item* item) {
    return newest_ring_->at(bottom_.load() - 1).load(std::memory_order_relaxed) == item && pop() != nullptr;
  }

  /// Null only if the deque was seen empty.
  Item* steal() {
    for (std::int64_t top = top_.load(); top < bottom_.load();) {
      Item* item = shared_ring_.load()->at(top).load(std::memory_order_relaxed);
      if (top_.compare_exchange_strong(top, top + 1)) return item;
    }
    return nullptr;
  }

  bool empty() const { return top_.load() >= bottom_.load(); }

  /// Changes whenever the oldest item leaves.
  std::int64_t oldest_position() const { return top_.load(); }

 private:
  struct Ring {
    explicit Ring(std::size_t capacity) : slots(capacity) {}
    std::atomic<Item*>& at(std::int64_t position) {
      return slots[static_cast<std::size_t>(position) & (slots.size() - 1)];
    }

    std::vector<std::atomic<Item*>> slots;
    std::unique_ptr<Ring> outgrown;  ///< Kept, since a slow thief may still be reading it.
  };

  [[gnu::noinline]] void grow() {
    auto larger = std::make_unique<Ring>(2 * newest_ring_->slots.size());
    for (std::int64_t position = top_.load(); position < bottom_.load(); ++position) {
      larger->at(position).store(newest_ring_->at(position).load(), std::memory_order_relaxed);
    }
    larger->outgrown = std::move(newest_ring_);
    newest_ring_ = std::move(larger);
    shared_ring_.store(newest_ring_.get());
  }

  alignas(cache_line) std::atomic<std::int64_t> top_ = 0;
  std::atomic<std::int64_t> bottom_ = 0;
  std::unique_ptr<Ring> newest_ring_;
  std::atomic<Ring*> shared_ring_ = newest_ring_.get();
};

}  // namespace poolwatch::detail
