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

struct CachedCounters {
  std::uint64_t probe_id = 0;
  ThreadCounters* counters = nullptr;
};

/// By probe id, which is never used twice. It has no destructor, so jobs may run while their thread ends.
constinit thread_local std::array<CachedCounters, 16> cached_counters{};
constinit std::atomic<std::uint64_t> last_probe_id = 0;

/// Ended threads and empty cohorts are removed when the count has doubled, which is constant time for each on
/// average.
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

ThreadCounters& ProbeState::own_counters() {
  CachedCounters& known = cached_counters[id_ % cached_counters.size()];
  if (known.probe_id != id_) known = {id_, &find_or_add_counters()};
  return *known.counters;
}

ThreadCounters& ProbeState::find_or_add_counters() {
  const std::lock_guard lock(mutex_);
  ThreadCounters& counters =
      counters_by_thread_.try_emplace(os::ThreadId::current().tid, *this).first->second;
  if (is_time_to_remove(counters_by_thread_.size(), threads_after_removal_)) remove_ended_threads();
  return counters;
}

void ProbeState::remove_ended_threads() {
  std::erase_if(counters_by_thread_, [this](const auto& entry) {
    const ThreadCounters& counters = entry.second;
    if (os::thread_cpu_time(counters.thread)) return false;
    of_ended_threads_.submitted += counters.submitted.load();
    of_ended_threads_.started += counters.begun.load();
    of_ended_threads_.completed += counters.ended.load();
    tokens_of_ended_threads_ += counters.tokens_made.load() - counters.tokens_discarded.load();
    if (counters.open_cohort != nullptr) counters.open_cohort->is_open = false;
    return true;
  });
  threads_after_removal_ = counters_by_thread_.size();
}

Cohort& ProbeState::join() {
  ThreadCounters& own = own_counters();
  const Clock::duration now = coarse_now();
  if (own.open_cohort == nullptr || now >= own.open_cohort->closes_at) open_cohort(own, now);
  Cohort& cohort = *own.open_cohort;
  cohort.joined.add_one();
  count_one(own.submitted);
  count_one(own.tokens_made);
  return cohort;
}

void ProbeState::open_cohort(ThreadCounters& counters, Clock::duration now) {
  const std::lock_guard lock(mutex_);
  Cohort& cohort = cohorts_.emplace_back();
  cohort.closes_at = now + shortest_cohort_span * (1 + cohorts_after_removal_ / cohorts_per_lengthening);
  if (Cohort* last = std::exchange(counters.open_cohort, &cohort)) last->is_open = false;

  if (!is_time_to_remove(cohorts_.size(), cohorts_after_removal_) && now < next_cohort_removal_) return;
  cohorts_.remove_if([](const Cohort& old) { return !old.is_open && old.queued() == 0; });
  cohorts_after_removal_ = cohorts_.size();
  next_cohort_removal_ = now + longest_between_cohort_removals;
}

void ProbeState::count_discarded_token() noexcept {
  // Finding the thread's counters may allocate, which a destructor must not.
  const CachedCounters& known = cached_counters[id_ % cached_counters.size()];
  if (known.probe_id == id_) return count_one(known.counters->tokens_discarded);
  ++tokens_discarded_uncached_;
}

// Discards are read before creations, so a race can only make the answer true. With no token left, no job can
// begin.
bool ProbeState::has_jobs() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t tokens = tokens_of_ended_threads_ - tokens_discarded_uncached_.load();
  for (const auto& [tid, counters] : counters_by_thread_) tokens -= counters.tokens_discarded.load();
  for (const auto& [tid, counters] : counters_by_thread_) tokens += counters.tokens_made.load();
  return tokens != 0 ||
         std::ranges::any_of(counters_by_thread_, [](const auto& entry) { return entry.second.is_in_job(); });
}

std::optional<CurrentItem> ProbeState::item_of(pid_t thread) const {
  const std::lock_guard lock(mutex_);
  const auto found = counters_by_thread_.find(thread);
  if (found == counters_by_thread_.end() || !found->second.is_in_job()) return std::nullopt;
  return found->second.item();
}

ProbeState::Snapshot ProbeState::snapshot() const {
  const std::lock_guard lock(mutex_);
  const Clock::duration now = coarse_now();
  Snapshot all{.totals = of_ended_threads_};
  for (const Cohort& cohort : cohorts_) {
    const std::int64_t queued = cohort.queued();
    all.queued += queued;
    if (queued > 0) all.oldest_queued_age = std::max(all.oldest_queued_age, now - cohort.closes_at);
  }
  for (const auto& [tid, counters] : counters_by_thread_) {
    const std::uint64_t ended = counters.ended.load();
    const std::uint64_t begun = counters.begun.load();
    all.totals.completed += ended;
    all.totals.started += begun;
    if (begun > 0)
      all.threads.push_back({counters.thread, begun != ended, begun + ended, counters.origin.load()});
  }
  // Last, so that no more have started than were submitted.
  for (const auto& [tid, counters] : counters_by_thread_) all.totals.submitted += counters.submitted.load();
  return all;
}

}  // namespace poolwatch::detail
