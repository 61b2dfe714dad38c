#pragma once

// Vocabulary. Each thread has its own ThreadCounters in each probe. Each copy of a job holds a *token*, which
// keeps the probe's state alive. A *cohort* is the jobs that one thread wrapped within a few milliseconds.
// The oldest cohort with a job left gives the age of the queue, in whatever order the pool takes its jobs,
// and a job needs no allocation, lock or exact clock reading.
//
// Turned down: a shared_ptr in each job (three more locked instructions, on a count that all threads fight
// over; instead each thread counts the tokens that it made and discarded); the age from totals, as our own
// pool has it (oneTBB takes the newest job first).

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <source_location>
#include <vector>

#include "os/platform.hpp"
#include "poolwatch/detail/workers.hpp"
#include "poolwatch/probe.hpp"
#include "scheduler/basics.hpp"

namespace poolwatch::detail {

/// A probe has one lane.
inline constexpr const char* probe_lane = "default";

struct Cohort {
  /// `left` first, so that the answer is never negative.
  std::int64_t queued() const {
    const std::uint64_t gone = left.load();
    return static_cast<std::int64_t>(joined.read() - gone);
  }

  Clock::duration closes_at{};  ///< By the coarse clock.
  bool is_open = true;          ///< Under the probe's lock.
  OwnedCounter joined;

  alignas(cache_line) std::atomic<std::uint64_t> left = 0;  ///< Called, or destroyed unrun.
};

/// Written by its thread alone.
struct alignas(cache_line) ThreadCounters {
  explicit ThreadCounters(ProbeState& probe) : probe(probe) {}

  bool is_in_job() const {
    const std::uint64_t done = ended.load();
    return begun.load() != done;
  }
  /// Its number changes whenever the thread enters or leaves a job, also one inside another.
  CurrentItem item() const { return {&probe, probe_lane, begun.load() + ended.load()}; }

  ProbeState& probe;
  const os::ThreadId thread = os::ThreadId::current();
  Cohort* open_cohort = nullptr;               ///< Changed under the probe's lock.
  std::atomic<std::source_location> origin{};  ///< Of the innermost job.
  std::atomic<std::uint64_t> submitted = 0;
  std::atomic<std::uint64_t> begun = 0;
  std::atomic<std::uint64_t> ended = 0;
  std::atomic<std::uint64_t> tokens_made = 0;
  std::atomic<std::uint64_t> tokens_discarded = 0;
};

/// For a counter in ThreadCounters. Release is enough with one writer, and a locked addition would tax every
/// job.
inline void count_one(std::atomic<std::uint64_t>& counter) {
  counter.store(counter.load() + 1, std::memory_order_release);
}

/// The counters, in its probe, of the innermost job that the calling thread is in.
inline constinit thread_local ThreadCounters* current_counters = nullptr;

/// What a Probe, its jobs and its watchers share.
class ProbeState {
 public:
  struct Totals {
    std::uint64_t submitted = 0;
    std::uint64_t started = 0;
    std::uint64_t completed = 0;
  };

  struct Thread {
    os::ThreadId id{};
    bool is_in_job = false;
    std::uint64_t item = 0;
    std::source_location origin{};
  };

  struct Snapshot {
    Totals totals{};
    std::int64_t queued = 0;
    Clock::duration oldest_queued_age{};  ///< Errs low, by a cohort's span.
    std::vector<Thread> threads{};        ///< Those that have ever run a job.
  };

  explicit ProbeState(ProbeOptions options);

  /// The calling thread's counters.
  ThreadCounters& own_counters();
  /// Queues a job, and counts its token.
  Cohort& join();
  /// After this, the caller must not use the probe.
  void count_discarded_token() noexcept;
  /// Whether a job of an ended probe still exists or runs.
  bool has_jobs() const;

  /// No job may join after this.
  void end() { has_ended_.store(true); }
  bool has_ended() const { return has_ended_.load(); }

  Snapshot snapshot() const;
  std::optional<CurrentItem> item_of(pid_t thread) const;

  const ProbeOptions options;

 private:
  ThreadCounters& find_or_add_counters();
  void open_cohort(ThreadCounters& counters, Clock::duration now);
  void remove_ended_threads();

  const std::uint64_t id_;
  std::atomic<bool> has_ended_ = false;
  std::atomic<std::uint64_t> tokens_discarded_uncached_ = 0;

  mutable std::mutex mutex_;
  std::list<Cohort> cohorts_;
  std::size_t cohorts_after_removal_ = 0;
  Clock::duration next_cohort_removal_{};
  std::map<pid_t, ThreadCounters> counters_by_thread_;
  std::size_t threads_after_removal_ = 0;
  Totals of_ended_threads_{};
  std::uint64_t tokens_of_ended_threads_ = 0;  ///< Made less discarded, so it may have wrapped.
};

}  // namespace poolwatch::detail
