#include "scheduler/item_queue.hpp"

namespace poolwatch::detail {

Item* ItemQueue::pop_if_revoked() {
  peeked_count_.fetch_add(1);
  Item* item = pop();
  if (item != nullptr && !(item->is_job && item->claimed.load())) {
    peeked_.store(item);
    return nullptr;
  }
  peeked_count_.fetch_sub(1);
  return item;
}

void ItemQueue::grow(Ring& full) {
  const std::lock_guard lock(growing_);
  if (back_.load() != &full) return;
  // Allocate before sealing, so that running out of memory leaves the queue usable.
  Ring& larger = *later_rings_.emplace_back(std::make_unique<Ring>(2 * full.capacity));
  larger.base = full.base + full.tail.fetch_or(Ring::sealed);
  full.next.store(&larger);
  back_.store(&larger);
}

}  // namespace poolwatch::detail
