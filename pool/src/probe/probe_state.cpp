#include "probe/probe_state.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

namespace poolwatch::detail {
namespace {

constexpr std::chrono::milliseconds shortest_cohort_span{4};
/// Spans lengthen as cohorts pile up, so that a queue that is stuck for an hour has about 10,000.
constexpr std::size_t cohorts_per_lengthening = 64;
/// So that spans shorten again after a long queue has gone.
constexpr std::chrono::seconds longest_between_cohort_removals{1};

struct KnownSeat {
  std::uint64_t probe_id = 0;
  Seat* seat = nullptr;
};

/// By probe id, which is never used twice. It has no destructor, so jobs may run while their thread ends.
constinit thread_local std::array<KnownSeat, 16> known_seats{};
constinit std::atomic<std::uint64_t> last_probe_id = 0;

/// Spent seats and cohorts are looked for when their number has doubled, which costs each a constant time.
bool is_time_to_remove(std::size_t count, std::size_t count_after_last_removal) {
  constexpr std::size_t always_kept = 64;
  return count > always_kept + 2 * count_after_last_removal;
}

/// Moves every 1 to 10 ms, and costs a quarter of the exact clock.
Clock::duration coarse_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

ProbeState::ProbeState(ProbeOptions options) : options(std::move(options)), id_(++last_probe_id) {}

Seat& ProbeState::seat() {
  KnownSeat& known = known_seats[id_ % known_seats.size()];
  if (known.probe_id != id_) known = {id_, &find_or_add_seat()};
  return *known.seat;
}

Seat& ProbeState::find_or_add_seat() {
  const std::lock_guard lock(mutex_);
  Seat& seat = seats_.try_emplace(os::ThreadId::current().tid, *this).first->second;
  if (is_time_to_remove(seats_.size(), seats_after_removal_)) remove_seats_of_ended_threads();
  return seat;
}

void ProbeState::remove_seats_of_ended_threads() {
  std::erase_if(seats_, [this](const auto& entry) {
    const Seat& seat = entry.second;
    if (os::thread_cpu_time(seat.thread)) return false;
    of_removed_seats_.submitted += seat.submitted.load();
    of_removed_seats_.started += seat.begun.load();
    of_removed_seats_.completed += seat.ended.load();
    marks_of_removed_seats_ += seat.marks_made.load() - seat.marks_discarded.load();
    if (seat.open_cohort != nullptr) seat.open_cohort->is_open = false;
    return true;
  });
  seats_after_removal_ = seats_.size();
}

Cohort& ProbeState::join() {
  Seat& own = seat();
  const Clock::duration now = coarse_now();
  if (own.open_cohort == nullptr || now >= own.open_cohort->closes_at) open_cohort(own, now);
  Cohort& cohort = *own.open_cohort;
  cohort.joined.add_one();
  count_one(own.submitted);
  count_one(own.marks_made);
  return cohort;
}

void ProbeState::open_cohort(Seat& seat, Clock::duration now) {
  const std::lock_guard lock(mutex_);
  Cohort& cohort = cohorts_.emplace_back();
  cohort.closes_at = now + shortest_cohort_span * (1 + cohorts_after_removal_ / cohorts_per_lengthening);
  if (Cohort* last = std::exchange(seat.open_cohort, &cohort)) last->is_open = false;

  if (!is_time_to_remove(cohorts_.size(), cohorts_after_removal_) && now < next_cohort_removal_) return;
  cohorts_.remove_if([](const Cohort& old) { return !old.is_open && old.queued() == 0; });
  cohorts_after_removal_ = cohorts_.size();
  next_cohort_removal_ = now + longest_between_cohort_removals;
}

void ProbeState::count_discarded_mark() noexcept {
  // Finding a seat may allocate, which a destructor must not.
  const KnownSeat& known = known_seats[id_ % known_seats.size()];
  if (known.probe_id == id_) return count_one(known.seat->marks_discarded);
  ++marks_discarded_with_no_seat_;
}

// Ends are read before beginnings, so the balance errs only towards "yes". With no mark left, no job begins.
bool ProbeState::has_jobs() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t marks = marks_of_removed_seats_ - marks_discarded_with_no_seat_.load();
  for (const auto& [tid, seat] : seats_) marks -= seat.marks_discarded.load();
  for (const auto& [tid, seat] : seats_) marks += seat.marks_made.load();
  return marks != 0 ||
         std::ranges::any_of(seats_, [](const auto& entry) { return entry.second.is_in_job(); });
}

std::optional<ItemInHand> ProbeState::item_of(pid_t thread) const {
  const std::lock_guard lock(mutex_);
  const auto found = seats_.find(thread);
  if (found == seats_.end() || !found->second.is_in_job()) return std::nullopt;
  return found->second.item();
}

ProbeState::Snapshot ProbeState::snapshot() const {
  const std::lock_guard lock(mutex_);
  const Clock::duration now = coarse_now();
  Snapshot all{.totals = of_removed_seats_};
  for (const Cohort& cohort : cohorts_) {
    const std::int64_t queued = cohort.queued();
    all.queued += queued;
    if (queued > 0) all.oldest_queued_age = std::max(all.oldest_queued_age, now - cohort.closes_at);
  }
  for (const auto& [tid, seat] : seats_) {
    const std::uint64_t ended = seat.ended.load();
    const std::uint64_t begun = seat.begun.load();
    all.totals.completed += ended;
    all.totals.started += begun;
    if (begun > 0) all.threads.push_back({seat.thread, begun != ended, begun + ended, seat.origin.load()});
  }
  // Last, so that no more have started than were submitted.
  for (const auto& [tid, seat] : seats_) all.totals.submitted += seat.submitted.load();
  return all;
}

}  // namespace poolwatch::detail
