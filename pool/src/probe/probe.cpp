#include "poolwatch/probe.hpp"

#include <stdexcept>

#include "probe/probe_state.hpp"

namespace poolwatch {

Probe::Probe(ProbeOptions options) {
  if (options.name.empty()) throw std::invalid_argument("poolwatch: a probe needs a name");
  if (options.threads < 0) throw std::invalid_argument("poolwatch: a probe's threads must not be negative");
  state_ = std::make_shared<detail::ProbeState>(std::move(options));
}

Probe::~Probe() { state_->end(); }

const std::string& Probe::name() const { return state_->options.name; }

namespace detail {

/// What the copies of one job share.
struct JobMark::Copies {
  std::atomic<std::size_t> count = 1;
  std::atomic<bool> is_queued = true;
};

constinit JobMark::Copies JobMark::sole;

JobMark::JobMark(ProbeState& probe, std::source_location origin)
    : cohort_(&probe.join()), origin_(origin), copies_(&sole) {}

JobMark::JobMark(const JobMark& other) : cohort_(other.cohort_), origin_(other.origin_), copies_(nullptr) {
  if (cohort_ == nullptr) return;
  Copies* copies = other.copies_.load();
  if (copies == &sole) {
    // Other threads may be copying or calling the same const job.
    auto made = std::make_unique<Copies>();
    if (other.copies_.compare_exchange_strong(copies, made.get())) copies = made.release();
  }
  if (copies != nullptr) ++copies->count;
  copies_.store(copies);
  cohort_->retain();
}

JobMark& JobMark::operator=(JobMark other) noexcept {
  std::swap(cohort_, other.cohort_);
  origin_ = other.origin_;
  other.copies_.store(copies_.exchange(other.copies_.load()));
  return *this;
}

bool JobMark::leave_queue() const {
  Copies* copies = copies_.load();
  const bool was_sole = copies == &sole && copies_.compare_exchange_strong(copies, nullptr);
  const bool was_queued = was_sole || (copies != nullptr && copies->is_queued.exchange(false));
  if (was_queued) ++cohort_->left;
  return was_queued;
}

void JobMark::discard() noexcept {
  Copies* const copies = copies_.load();
  if (copies == &sole) {
    leave_queue();
  } else if (copies != nullptr && --copies->count == 0) {
    leave_queue();
    delete copies;
  }
  cohort_->release();
}

RunningJob::RunningJob(const JobMark& job) : cohort_(job.cohort_) {
  if (cohort_ == nullptr) return;
  Seat& seat = cohort_->probe->seat();
  // The job may destroy itself, and with that the last reference to its probe's seats.
  cohort_->retain();
  if (!job.leave_queue()) count_one(seat.submitted);
  seat_ = &seat;
  outer_seat_ = std::exchange(current_seat, seat_);
  outer_origin_ = seat.origin.load();
  // Relaxed, here and below: the count that follows publishes it.
  seat.origin.store(job.origin_, std::memory_order_relaxed);
  count_one(seat.begun);
}

RunningJob::~RunningJob() {
  if (cohort_ == nullptr) return;
  Seat& seat = *seat_;
  current_seat = outer_seat_;
  seat.origin.store(outer_origin_, std::memory_order_relaxed);
  count_one(seat.ended);
  cohort_->release();
}

}  // namespace detail
}  // namespace poolwatch
