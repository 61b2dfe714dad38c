// A mark's place in the queue is one word, since every byte of a job costs its pool time. It is one of:
// - the address of its cohort, while it is queued and has never been copied;
// - the address of the Copies that it shares, plus 1;
// - 0, if it left the queue before it was copied.

#include "poolwatch/detail/probed_job.hpp"

#include <bit>
#include <cstddef>
#include <memory>

#include "probe/probe_state.hpp"

namespace poolwatch::detail {
namespace {

/// What the copies of one job share.
struct Copies {
  std::atomic<Cohort*> cohort;  ///< Null once one of them has left the queue.
  std::atomic<std::size_t> count = 1;
};

std::uintptr_t place_in(Cohort* cohort) { return std::bit_cast<std::uintptr_t>(cohort); }
std::uintptr_t place_in(Copies* copies) { return std::bit_cast<std::uintptr_t>(copies) + 1; }
Cohort* cohort_at(std::uintptr_t place) { return place % 2 == 0 ? std::bit_cast<Cohort*>(place) : nullptr; }
Copies* copies_at(std::uintptr_t place) {
  return place % 2 == 1 ? std::bit_cast<Copies*>(place - 1) : nullptr;
}

}  // namespace

JobMark::JobMark(ProbeState& probe, std::source_location origin)
    : probe_(&probe), origin_(origin), place_(place_in(&probe.join())) {}

JobMark::JobMark(const JobMark& other) : probe_(other.probe_), origin_(other.origin_), place_(0) {
  if (probe_ == nullptr) return;
  Seat& seat = probe_->seat();
  std::uintptr_t place = other.place_.load();
  if (Cohort* cohort = cohort_at(place)) {
    auto made = std::make_unique<Copies>();
    made->cohort.store(cohort);
    // Other threads may be copying or calling the same const job.
    if (other.place_.compare_exchange_strong(place, place_in(made.get()))) place = place_in(made.release());
  }
  if (Copies* copies = copies_at(place)) ++copies->count;
  place_.store(place);
  count_one(seat.marks_made);
}

JobMark& JobMark::operator=(JobMark other) noexcept {
  std::swap(probe_, other.probe_);
  origin_ = other.origin_;
  other.place_.store(place_.exchange(other.place_.load()));
  return *this;
}

bool JobMark::leave_queue(MarkAccess access) const {
  std::uintptr_t place = place_.load();
  Cohort* cohort = cohort_at(place);
  if (cohort != nullptr && access == MarkAccess::sole) {
    place_.store(0, std::memory_order_relaxed);  // Spares a locked instruction.
  } else if (cohort == nullptr || !place_.compare_exchange_strong(place, 0)) {
    Copies* const copies = copies_at(place);
    cohort = copies == nullptr ? nullptr : copies->cohort.exchange(nullptr);
  }
  if (cohort != nullptr) ++cohort->left;
  return cohort != nullptr;
}

void JobMark::discard() noexcept {
  Copies* const copies = copies_at(place_.load());
  if (copies == nullptr || --copies->count == 0) {
    leave_queue(MarkAccess::sole);
    delete copies;
  }
  probe_->count_discarded_mark();
}

RunningJob::RunningJob(const JobMark& job, MarkAccess access) {
  if (job.probe_ == nullptr) return;
  seat_ = &job.probe_->seat();
  if (!job.leave_queue(access)) count_one(seat_->submitted);
  outer_seat_ = std::exchange(current_seat, seat_);
  outer_origin_ = seat_->origin.load();
  // Relaxed, here and below: the count that follows publishes it.
  seat_->origin.store(job.origin_, std::memory_order_relaxed);
  count_one(seat_->begun);
}

RunningJob::~RunningJob() {
  if (seat_ == nullptr) return;
  current_seat = outer_seat_;
  seat_->origin.store(outer_origin_, std::memory_order_relaxed);
  count_one(seat_->ended);  // Last, since it may let the probe be freed.
}

}  // namespace poolwatch::detail
