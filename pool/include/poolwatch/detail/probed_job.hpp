#pragma once

#include <atomic>
#include <functional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace poolwatch::detail {

class ProbeState;
class ProbeWatch;
struct Cohort;
struct Seat;

/// A job's place in its probe's count of queued jobs.
class JobMark {
 public:
  JobMark(ProbeState& probe, std::source_location origin);
  JobMark(const JobMark& other);
  // Relaxed: nobody else may use an object that is being moved from.
  JobMark(JobMark&& other) noexcept
      : cohort_(std::exchange(other.cohort_, nullptr)),
        origin_(other.origin_),
        copies_(other.copies_.load(std::memory_order_relaxed)) {}
  JobMark& operator=(JobMark other) noexcept;
  ~JobMark() {
    if (cohort_ != nullptr) discard();
  }

 private:
  friend class RunningJob;
  struct Copies;

  /// True the first time, among all the copies.
  bool leave_queue() const;
  void discard() noexcept;

  /// Stands for a job that is queued and has never been copied, which needs no allocation.
  static Copies sole;

  Cohort* cohort_;  ///< Null once moved from.
  std::source_location origin_;
  mutable std::atomic<Copies*> copies_;  ///< Null if it left the queue before it was copied.
};

/// While it lives, the calling thread is in the job.
class RunningJob {
 public:
  explicit RunningJob(const JobMark& job);
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;
  ~RunningJob();

 private:
  Cohort* cohort_;
  Seat* seat_ = nullptr;
  Seat* outer_seat_ = nullptr;
  std::source_location outer_origin_{};
};

/// What Probe::wrap returns.
template <class Job>
class ProbedJob {
 public:
  template <class From>
  ProbedJob(From&& job, ProbeState& probe, std::source_location origin)
      : job_(std::forward<From>(job)), mark_(probe, origin) {}

  template <class... Arguments>
  std::invoke_result_t<Job&, Arguments...> operator()(Arguments&&... arguments) & {
    const RunningJob running(mark_);
    return std::invoke(job_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  std::invoke_result_t<const Job&, Arguments...> operator()(Arguments&&... arguments) const& {
    const RunningJob running(mark_);
    return std::invoke(job_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  std::invoke_result_t<Job, Arguments...> operator()(Arguments&&... arguments) && {
    const RunningJob running(mark_);
    return std::invoke(std::move(job_), std::forward<Arguments>(arguments)...);
  }

 private:
  Job job_;
  JobMark mark_;
};

}  // namespace poolwatch::detail
