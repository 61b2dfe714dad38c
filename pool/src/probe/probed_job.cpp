// A token's place in the queue is one word, since every byte of a job costs its pool time. It is one of:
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

JobToken::JobToken(ProbeState& probe, std::source_location origin)
    : probe_(&probe), origin_(origin), place_(place_in(&probe.join())) {}

JobToken::JobToken(const JobToken& other) : probe_(other.probe_), origin_(other.origin_), place_(0) {
  if (probe_ == nullptr) return;
  ThreadCounters& counters = probe_->own_counters();
  std::uintptr_t place = other.place_.load();
  if (Cohort* cohort = cohort_at(place)) {
    auto made = std::make_unique<Copies>();
    made->cohort.store(cohort);
    // Other threads may be copying or calling the same const job.
    if (other.place_.compare_exchange_strong(place, place_in(made.get()))) place = place_in(made.release());
  }
  if (Copies* copies = copies_at(place)) ++copies->count;
  place_.store(place);
  count_one(counters.tokens_made);
}

JobToken& JobToken::operator=(JobToken other) noexcept {
  std::swap(probe_, other.probe_);
  origin_ = other.origin_;
  other.place_.store(place_.exchange(other.place_.load()));
  return *this;
}

bool JobToken::leave_queue(TokenAccess access) const {
  std::uintptr_t place = place_.load();
  Cohort* cohort = cohort_at(place);
  if (cohort != nullptr && access == TokenAccess::exclusive) {
    place_.store(0, std::memory_order_relaxed);  // Spares a locked instruction.
  } else if (cohort == nullptr || !place_.compare_exchange_strong(place, 0)) {
    Copies* const copies = copies_at(place);
    cohort = copies == nullptr ? nullptr : copies->cohort.exchange(nullptr);
  }
  if (cohort != nullptr) ++cohort->left;
  return cohort != nullptr;
}

void JobToken::discard() noexcept {
  Copies* const copies = copies_at(place_.load());
  if (copies == nullptr || --copies->count == 0) {
    leave_queue(TokenAccess::exclusive);
    delete copies;
  }
  probe_->count_discarded_token();
}

RunningJob::RunningJob(const JobToken& job, TokenAccess access) {
  if (job.probe_ == nullptr) return;
  counters_ = &job.probe_->own_counters();
  if (!job.leave_queue(access)) count_one(counters_->submitted);
  outer_counters_ = std::exchange(current_counters, counters_);
  outer_origin_ = counters_->origin.load();
  // Relaxed, here and below: the count that follows publishes it.
  counters_->origin.store(job.origin_, std::memory_order_relaxed);
  count_one(counters_->begun);
}

RunningJob::~RunningJob() {
  if (counters_ == nullptr) return;
  current_counters = outer_counters_;
  counters_->origin.store(outer_origin_, std::memory_order_relaxed);
  count_one(counters_->ended);  // Last, since it may let the probe be freed.
}

}  // namespace poolwatch::detail
