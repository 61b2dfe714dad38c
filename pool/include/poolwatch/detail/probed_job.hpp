#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace poolwatch::detail {

class ProbeState;
class ProbeWatch;
struct ThreadCounters;

/// Whether another thread may be calling or copying the same object.
enum class TokenAccess : std::uint8_t { shared, exclusive };

/// Counts a job as queued, and keeps its probe's counters alive.
class JobToken {
 public:
  JobToken(ProbeState& probe, std::source_location origin);
  JobToken(const JobToken& other);
  // Relaxed: nobody else may use an object that is being moved from.
  JobToken(JobToken&& other) noexcept
      : probe_(std::exchange(other.probe_, nullptr)),
        origin_(other.origin_),
        place_(other.place_.load(std::memory_order_relaxed)) {}
  JobToken& operator=(JobToken other) noexcept;
  ~JobToken() {
    if (probe_ != nullptr) discard();
  }

 private:
  friend class RunningJob;

  /// True the first time, among all the copies.
  bool leave_queue(TokenAccess access) const;
  void discard() noexcept;

  ProbeState* probe_;  ///< Null once moved from.
  std::source_location origin_;
  mutable std::atomic<std::uintptr_t> place_;  ///< In the queue. See probed_job.cpp.
};

/// While it lives, the calling thread is in the job. The job may be destroyed meanwhile.
class RunningJob {
 public:
  RunningJob(const JobToken& job, TokenAccess access);
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;
  ~RunningJob();

 private:
  ThreadCounters* counters_ = nullptr;
  ThreadCounters* outer_counters_ = nullptr;
  std::source_location outer_origin_{};
};

/// What Probe::wrap returns.
template <class Job>
class ProbedJob {
 public:
  template <class From>
  ProbedJob(From&& job, ProbeState& probe, std::source_location origin)
      : job_(std::forward<From>(job)), token_(probe, origin) {}

  template <class... Arguments>
  std::invoke_result_t<Job&, Arguments...> operator()(Arguments&&... arguments) & {
    const RunningJob running(token_, TokenAccess::shared);
    return std::invoke(job_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  std::invoke_result_t<const Job&, Arguments...> operator()(Arguments&&... arguments) const& {
    const RunningJob running(token_, TokenAccess::shared);
    return std::invoke(job_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  std::invoke_result_t<Job, Arguments...> operator()(Arguments&&... arguments) && {
    const RunningJob running(token_, TokenAccess::exclusive);
    return std::invoke(std::move(job_), std::forward<Arguments>(arguments)...);
  }

 private:
  Job job_;
  JobToken token_;
};

}  // namespace poolwatch::detail
