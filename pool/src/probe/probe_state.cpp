#include "probe/probe_state.hpp"

#include <algorithm>
#include <array>
#include <ctime>

namespace poolwatch::detail {
namespace {

constexpr std::chrono::milliseconds shortest_cohort_span{4};
/// Spans lengthen as cohorts pile up, so that a queue that is stuck for an hour has about 10,000.
constexpr std::size_t cohorts_per_lengthening = 64;
/// A pool that starts a thread for each job must not leave a seat for each.
constexpr std::size_t seats_always_kept = 64;

struct KnownSeat {
  std::uint64_t probe_id = 0;
  Seat* seat = nullptr;
};

/// By probe id, which is never used twice. It has no destructor, so jobs may run while their thread ends.
constinit thread_local std::array<KnownSeat, 16> known_seats{};
constinit std::atomic<std::uint64_t> last_probe_id = 0;

/// Moves every 1 to 10 ms, and costs a quarter of the exact clock.
Clock::duration coarse_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void Cohort::release(std::uint64_t count) {
  if (references.fetch_sub(count) != count) return;
  const std::shared_ptr<ProbeState> owner = std::move(probe);
  const std::lock_guard lock(owner->mutex_);
  owner->cohorts_.erase(place);
}

ProbeState::ProbeState(ProbeOptions options) : options(std::move(options)), id_(++last_probe_id) {}

Seat& ProbeState::seat() {
  KnownSeat& known = known_seats[id_ % known_seats.size()];
  if (known.probe_id != id_) known = {id_, &find_or_add_seat()};
  return *known.seat;
}

Seat& ProbeState::find_or_add_seat() {
  std::unique_lock lock(mutex_);
  Seat& seat = seats_.try_emplace(os::ThreadId::current().tid, *this).first->second;
  if (seats_.size() <= seats_always_kept + 2 * seats_after_removal_) return seat;
  const std::vector<Cohort*> left_open = remove_seats_of_ended_threads();
  lock.unlock();
  for (Cohort* cohort : left_open) cohort->close();
  return seat;
}

std::vector<Cohort*> ProbeState::remove_seats_of_ended_threads() {
  std::vector<Cohort*> left_open;
  left_open.reserve(seats_.size());
  std::erase_if(seats_, [&](const auto& entry) {
    const Seat& seat = entry.second;
    if (os::thread_cpu_time(seat.thread)) return false;
    of_removed_seats_.submitted += seat.submitted.load();
    of_removed_seats_.started += seat.begun.load();
    of_removed_seats_.completed += seat.ended.load();
    if (Cohort* cohort = seat.open_cohort.load()) left_open.push_back(cohort);
    return true;
  });
  seats_after_removal_ = seats_.size();
  return left_open;
}

Cohort& ProbeState::join() {
  Seat& own = seat();
  const Clock::duration now = coarse_now();
  Cohort* cohort = own.open_cohort.load();
  if (cohort == nullptr || now >= cohort->closes_at) cohort = &open_cohort(own, now);
  cohort->joined.add_one();
  count_one(own.submitted);
  return *cohort;
}

Cohort& ProbeState::open_cohort(Seat& seat, Clock::duration now) {
  std::unique_lock lock(mutex_);
  Cohort& cohort = cohorts_.emplace_back();
  cohort.probe = shared_from_this();
  cohort.place = std::prev(cohorts_.end());
  cohort.closes_at = now + shortest_cohort_span * (1 + cohorts_.size() / cohorts_per_lengthening);
  lock.unlock();
  if (Cohort* last = seat.open_cohort.exchange(&cohort)) last->close();
  return cohort;
}

void ProbeState::end() {
  has_ended_.store(true);
  std::vector<Cohort*> left_open;
  std::unique_lock lock(mutex_);
  for (auto& [tid, seat] : seats_) {
    if (Cohort* cohort = seat.open_cohort.exchange(nullptr)) left_open.push_back(cohort);
  }
  lock.unlock();
  for (Cohort* cohort : left_open) cohort->close();
}

std::optional<ItemInHand> ProbeState::item_of(pid_t thread) const {
  const std::lock_guard lock(mutex_);
  const auto found = seats_.find(thread);
  if (found == seats_.end() || found->second.begun.load() == found->second.ended.load()) return std::nullopt;
  return found->second.item();
}

ProbeState::Snapshot ProbeState::snapshot() const {
  const std::lock_guard lock(mutex_);
  const Clock::duration now = coarse_now();
  Snapshot all{.totals = of_removed_seats_};
  for (const Cohort& cohort : cohorts_) {
    const std::uint64_t left = cohort.left.load();
    const auto queued = static_cast<std::int64_t>(cohort.joined.read() - left);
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
