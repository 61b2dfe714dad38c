#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>

#include "poolwatch/thread_pool.hpp"
#include "scheduler/basics.hpp"
#include "scheduler/crew.hpp"
#include "scheduler/lane_state.hpp"

namespace poolwatch::detail {

/// The global queue: everything that waits outside the workers' deques, and the limits that it waits for.
/// Where lanes are served fairly, each has its own FIFOs. Otherwise they are tags on one shared FIFO.
class Lanes {
 public:
  Lanes(Scheduler& scheduler, Crew& crew, const control::Discipline& discipline);

  LaneState& find_or_add(std::string_view name, LaneOptions options, std::source_location origin);
  LaneState* find(std::string_view name) const;
  LaneState& operator[](std::size_t index) const { return lanes_[index]; }
  std::span<LaneState* const> all() const { return lanes_.all(); }

  /// The caller notifies the crew.
  void push(LaneState& lane, Item* item) {
    LaneQueue& line = item->is_new_work ? lane.new_work : lane.continuations;
    if (!uses_shared_queue_) return line.queue.push(item);
    line.note_joined_shared();
    shared_.push(item);
  }

  /// The next item that may run, claimed and holding its slot; or null. A fair search begins
  /// with the lane of rank `cursor`, and leaves that at the lane that had an item.
  Item* take(Worker& worker, std::size_t& cursor) {
    return uses_shared_queue_ ? take_in_arrival_order() : take_in_rank_order(worker, cursor);
  }

  /// Ends an item that holds a slot.
  void release_slot(LaneState& lane);

  /// Whether take() would find an item.
  bool has_work();
  /// Whether nothing at all is queued.
  bool empty() const;

  // For the monitor.
  /// Sets the order of service, or with an empty one leaves it; either way a new epoch begins.
  void begin_epoch(std::span<const std::uint8_t> order);
  /// By lane; lanes past its end stay as they are.
  void set_discovered_limits(std::span<const control::LaneLimit> limits);
  /// Discards revoked jobs at the front of the queues, which stuck workers never get to.
  void drop_revoked();

  /// The monitor's ticks: a clock that costs one load.
  std::uint32_t epoch() const { return epoch_.load(); }

 private:
  Item* take_in_rank_order(Worker& worker, std::size_t& cursor);
  Item* take_outside_reserve(LaneState& lane, Worker& worker);
  Item* take_in_arrival_order();
  Item* admit(LaneState& lane);
  bool admit_from_shared(LaneState& lane, Item& item);
  void wake_for_free_slot(LaneState& lane);
  bool is_near_reserve(const LaneState& lane) const;
  bool is_kept_from_reserve(const LaneState& lane) const;

  Scheduler& scheduler_;
  Crew& crew_;
  const bool uses_shared_queue_;
  AppendOnlyList<LaneState> lanes_{ThreadPool::max_lanes};
  std::atomic<std::uint32_t> epoch_ = 0;
  /// Lane indices by rank. A reader may see it half rewritten and miss a lane, so has_work() does not use it.
  std::array<std::atomic<std::uint8_t>, ThreadPool::max_lanes> order_;
  ItemQueue shared_;
  std::mutex adding_;
  std::mutex reserve_;
};

}  // namespace poolwatch::detail
