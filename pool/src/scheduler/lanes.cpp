#include "scheduler/lanes.hpp"

#include <numeric>
#include <stdexcept>
#include <string>

namespace poolwatch::detail {
namespace {

void discard_revoked(LaneState& lane, Item& job) {
  lane.revoked.fetch_sub(1);
  job.discard();
}

/// False if the item had been revoked; it is gone then.
bool claim_or_discard(LaneState& lane, Item& item) {
  if (!item.is_job || item.claim()) return true;
  discard_revoked(lane, item);
  return false;
}

/// Records that the item holds a slot. A job takes one even if its lane has no limit.
void record_slot(LaneState& lane, Item& item, bool has_taken_slot) {
  if (item.is_job && !has_taken_slot) lane.slots.take();
  if (item.is_job || has_taken_slot) item.holds_slot = true;
}

}  // namespace

Lanes::Lanes(Scheduler& scheduler, Crew& crew, const control::Discipline& discipline)
    : scheduler_(scheduler), crew_(crew), uses_shared_queue_(!discipline.serves_lanes_fairly) {
  std::iota(order_.begin(), order_.end(), std::uint8_t{0});
  find_or_add("default", {}, {});
}

LaneState& Lanes::find_or_add(std::string_view name, LaneOptions options, std::source_location origin) {
  if (name.empty()) throw std::invalid_argument("poolwatch: a lane needs a name");
  if (options.max_concurrency < 0) throw std::invalid_argument("poolwatch: max_concurrency is negative");
  const std::lock_guard lock(adding_);
  if (LaneState* lane = find(name)) return *lane;
  if (lanes_.size() == ThreadPool::max_lanes) {
    throw std::length_error("poolwatch: no room for lane \"" + std::string(name) + "\": a pool has at most " +
                            std::to_string(ThreadPool::max_lanes));
  }
  LaneState::Identity id{static_cast<std::uint16_t>(lanes_.size()), std::string(name), origin};
  return lanes_.add(
      std::make_unique<LaneState>(scheduler_, std::move(id), options.max_concurrency, uses_shared_queue_));
}

LaneState* Lanes::find(std::string_view name) const {
  for (LaneState* lane : all()) {
    if (lane->id.name == name) return lane;
  }
  return nullptr;
}

Item* Lanes::take_in_rank_order(Worker& worker, std::size_t& cursor) {
  const std::size_t count = lanes_.size();
  // They alternate, or work that keeps resuming itself would starve its own lane's new work.
  const bool continuations_first = epoch() % 2 == 0;
  for (std::size_t tried = 0; tried < count; ++tried) {
    LaneState& lane = lanes_[order_[cursor].load()];
    Item* item = continuations_first ? lane.continuations.queue.pop() : nullptr;
    if (item == nullptr) item = lane.id.index == 0 ? admit(lane) : take_outside_reserve(lane, worker);
    if (item == nullptr && !continuations_first) item = lane.continuations.queue.pop();
    if (item != nullptr) return item;
    if (++cursor == count) cursor = 0;
  }
  return nullptr;
}

Item* Lanes::take_outside_reserve(LaneState& lane, Worker& worker) {
  if (lane.new_work.queue.empty() || !lane.slots.has_room()) return nullptr;
  // This comes before the check, so that other workers count this one even if it is preempted after the
  // check.
  worker.occupy(lane.id.index);
  if (is_near_reserve(lane)) {
    worker.end_item();
    const std::lock_guard lock(reserve_);
    if (is_kept_from_reserve(lane)) return nullptr;
    worker.occupy(lane.id.index);  // Under the lock, or two workers could both take the last place.
  }
  Item* item = admit(lane);
  if (item == nullptr) worker.end_item();
  return item;
}

bool Lanes::is_near_reserve(const LaneState& lane) const {
  if (lane.id.index == 0) return false;
  const int reserved = crew_.reserved();
  return reserved > 0 && crew_.active() >= crew_.max_threads() - reserved;
}

bool Lanes::is_kept_from_reserve(const LaneState& lane) const {
  int busy = 0;
  bool holds_workers = false;
  for (const Worker* worker : crew_.workers()) {
    const Activity activity = worker->activity.load();
    if (!activity.is_in_item) continue;
    ++busy;
    holds_workers |= activity.lane == lane.id.index;
  }
  return holds_workers && busy >= crew_.max_threads() - crew_.reserved();
}

Item* Lanes::admit(LaneState& lane) {
  ItemQueue& queue = lane.new_work.queue;
  const int limit = lane.slots.limit();
  if (limit > 0 && (queue.empty() || !lane.slots.try_take(limit))) return nullptr;
  while (Item* item = queue.pop()) {
    if (!claim_or_discard(lane, *item)) continue;
    record_slot(lane, *item, limit > 0);
    return item;
  }
  if (limit > 0) {
    lane.slots.give_back_unused();
    wake_for_free_slot(lane);  // Another worker may have seen the lane full, and parked.
  }
  return nullptr;
}

Item* Lanes::take_in_arrival_order() {
  for (LaneState* lane : all()) {
    if (Item* set_aside = admit(*lane)) return set_aside;
  }
  while (Item* item = shared_.pop()) {
    if (admit_from_shared(lanes_[item->lane], *item)) return item;
  }
  return nullptr;
}

bool Lanes::admit_from_shared(LaneState& lane, Item& item) {
  if (!item.is_new_work) {
    lane.continuations.note_left_shared();
    return true;
  }
  const int limit = lane.slots.limit();
  if (limit > 0 && !(lane.new_work.queue.empty() && lane.slots.try_take(limit))) {
    lane.new_work.queue.push(&item);
    wake_for_free_slot(lane);  // One may have come free since.
    return false;
  }
  lane.new_work.note_left_shared();
  if (claim_or_discard(lane, item)) {
    record_slot(lane, item, limit > 0);
    return true;
  }
  if (limit > 0) {
    lane.slots.give_back_unused();
    wake_for_free_slot(lane);
  }
  return false;
}

void Lanes::release_slot(LaneState& lane) {
  lane.slots.give_back();
  if (lane.slots.limit() > 0) wake_for_free_slot(lane);
}

void Lanes::wake_for_free_slot(LaneState& lane) {
  if (lane.slots.is_shared()) return crew_.notify_if_work();  // Another lane may want it.
  if (!lane.new_work.queue.empty() && lane.slots.has_room()) crew_.notify();
}

bool Lanes::has_work() {
  return !shared_.empty() || std::ranges::any_of(all(), [this](const LaneState* lane) {
    if (!lane->continuations.queue.empty()) return true;
    if (lane->new_work.queue.empty() || !lane->slots.has_room()) return false;
    if (!is_near_reserve(*lane)) return true;
    const std::lock_guard lock(reserve_);
    return !is_kept_from_reserve(*lane);
  });
}

bool Lanes::empty() const {
  return std::ranges::all_of(all(), [](const LaneState* lane) {
    return lane->new_work.totals().length() == 0 && lane->continuations.totals().length() == 0;
  });
}

void Lanes::begin_epoch(std::span<const std::uint8_t> order) {
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (order_[rank].load() == order[rank]) continue;  // A store would take the cache line from the workers.
    order_[rank].store(order[rank]);
    lanes_[order[rank]].rank.store(static_cast<int>(rank));
  }
  for (LaneState* lane : all()) {
    if (!lane->wants_timing.load()) lane->wants_timing.store(true);
  }
  epoch_.fetch_add(1);
}

void Lanes::set_discovered_limits(std::span<const control::LaneLimit> limits) {
  std::array<int, ThreadPool::max_lanes> taken_under{};
  for (std::size_t index = 0; index < limits.size(); ++index) {
    if (const auto leader = limits[index].shared_with) taken_under[*leader] += lanes_[index].slots.taken();
  }
  for (std::size_t index = 0; index < limits.size(); ++index) {
    const auto& [most, leader, is_in_doubt] = limits[index];
    Slots& slots = lanes_[index].slots;
    if (leader == index) slots.set_shared_room(most - taken_under[index]);
    slots.set_discovered(most, leader ? &lanes_[*leader].slots : nullptr, is_in_doubt);
  }
}

void Lanes::drop_revoked() {
  bool has_revoked = false;
  for (LaneState* lane : all()) {
    if (lane->revoked.load() <= 0) continue;
    has_revoked = true;
    while (Item* job = lane->new_work.queue.pop_if_revoked()) discard_revoked(*lane, *job);
  }
  while (Item* job = has_revoked ? shared_.pop_if_revoked() : nullptr) {
    LaneState& lane = lanes_[job->lane];
    lane.new_work.note_left_shared();
    discard_revoked(lane, *job);
  }
}

}  // namespace poolwatch::detail
