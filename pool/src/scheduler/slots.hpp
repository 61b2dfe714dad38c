#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "scheduler/basics.hpp"

namespace poolwatch::detail {

/// Places for a lane's work between start and finish. A lane with no limit counts only its jobs here, so that
/// its bare items touch no shared counter.
///
/// A lane's own limit is exact. One that several lanes share is not, and need not be: one of them, the
/// *leader*, counts the room that is left, and on each tick the monitor corrects what races have done to that
/// count.
class Slots {
 public:
  explicit Slots(int max_concurrency) : max_concurrency(max_concurrency) {}

  /// The lower of the set limit and the discovered one; 0 for none.
  int limit() const {
    const int set = max_concurrency.load();
    const int found = discovered();
    return set == 0 || found == 0 ? std::max(set, found) : std::min(set, found);
  }

  /// Whether the limit in force is a discovered one that may be a mistake.
  bool is_limit_in_doubt() const { return is_in_doubt_.load() && limit() != max_concurrency.load(); }

  bool has_room() const {
    const int most = limit();
    return most == 0 || (taken() < most && has_shared_room());
  }

  bool try_take(int limit) {
    for (int count = taken(); count < limit && has_shared_room();) {
      if (!taken_.compare_exchange_weak(count, count + 1)) continue;
      add_shared_room(-1);
      return true;
    }
    return false;
  }
  /// For a lane with no limit.
  void take() { taken_.fetch_add(1); }
  void give_back_unused() {
    taken_.fetch_sub(1);
    add_shared_room(+1);
  }
  void give_back() {
    finished_.fetch_add(1);
    give_back_unused();
  }

  int taken() const { return taken_.load(); }
  std::uint64_t finished() const { return finished_.load(); }
  int discovered() const { return discovered_.load(); }
  bool is_shared() const { return leader_.load() != nullptr; }
  bool is_follower() const { return is_shared() && leader_.load() != this; }

  // For the monitor.
  void set_discovered(int limit, Slots* leader, bool is_in_doubt) {
    // A store would take the cache line from the workers.
    if (leader_.load() != leader) leader_.store(leader);
    if (discovered() != limit) discovered_.store(limit);
    if (is_in_doubt_.load() != is_in_doubt) is_in_doubt_.store(is_in_doubt);
  }
  void set_shared_room(int room) { shared_room_.store(room); }

  std::atomic<int> max_concurrency;

 private:
  bool has_shared_room() const {
    const Slots* leader = leader_.load();
    return leader == nullptr || leader->shared_room_.load() > 0;
  }
  void add_shared_room(int places) {
    if (Slots* leader = leader_.load()) leader->shared_room_.fetch_add(places);
  }

  std::atomic<int> discovered_ = 0;
  std::atomic<bool> is_in_doubt_ = false;
  std::atomic<Slots*> leader_ = nullptr;
  alignas(cache_line) std::atomic<int> taken_ = 0;
  std::atomic<int> shared_room_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
};

}  // namespace poolwatch::detail
