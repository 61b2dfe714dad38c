#include "native/pool_source.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "native/own_process.hpp"
#include "poolwatch/detail/watching.hpp"
#include "stacks/resources.hpp"
#include "stacks/stack_sampler.hpp"

namespace poolwatch::native {
namespace {

TimeBuckets buckets_of(const Histogram& histogram) {
  return {.bounds = {Histogram::bounds.begin(), Histogram::bounds.end()},
          .counts = {histogram.counts.begin(), histogram.counts.end()},
          .sum = histogram.sum};
}

LaneObservation observation_of(const LaneStats& lane, Depth depth) {
  LaneObservation seen{.name = lane.name,
                       .origin = lane.origin,
                       .waits_in = lane.waits_in,
                       .queued = lane.queued,
                       .oldest_queued_age = lane.oldest_queued_age,
                       .workers = {.running = lane.running, .blocked = lane.blocked},
                       .max_concurrency = lane.max_concurrency,
                       .limit = lane.limit,
                       .held_by_limit = lane.held_by_limit,
                       .is_limit_shared = lane.is_limit_shared,
                       .submitted = lane.submitted,
                       .started = lane.started,
                       .completed = lane.completed,
                       .cpu_time = lane.cpu_time,
                       .blocked_time = lane.blocked_time};
  // The histograms are four fifths of a lane's series, so an unused lane has none.
  if (depth == Depth::scrape && lane.submitted > 0) {
    seen.queue_wait = buckets_of(lane.queue_wait);
    seen.run_time = buckets_of(lane.run_time);
  }
  return seen;
}

Observation observation_of(const Stats& pool, Depth depth) {
  Observation seen{
      .policy = std::string(to_string(pool.policy)),
      .growth = pool.policy == Policy::adaptive ? Growth::at_once : Growth::slowly,
      .processors = pool.processor_count,
      .min_threads = pool.min_threads,
      .max_threads = pool.max_threads,
      .goal = pool.goal,
      .available = pool.available,
      .reserved = pool.reserved,
      .threads = pool.threads,
      .workers = WorkerStates{.running = pool.running, .blocked = pool.blocked},
      .dedicated_threads = pool.dedicated_threads,
      .queued = pool.queued,
      .oldest_queued_age = pool.oldest_queued_age,
      .completed = pool.completed,
      .unobserved_exceptions = pool.unobserved_exceptions,
      .thread_start_failures = pool.thread_start_failures,
      .thread_state_failures = pool.thread_state_failures,
      .process = depth == Depth::scrape ? read_process_stats() : ProcessStats{.cpu = read_cpu_times()}};
  for (const auto& [reason, count] : pool.adjustments) seen.adjustments.emplace(to_string(reason), count);
  for (const LaneStats& lane : pool.lanes) seen.lanes.push_back(observation_of(lane, depth));
  return seen;
}

PoolLimits apply_limits(ThreadPool& pool, const PoolLimits& changes) {
  std::vector<std::pair<Lane, int>> lanes;
  for (const auto& [name, limit] : changes.lanes) {
    const auto lane = pool.find_lane(name);
    if (!lane) throw std::invalid_argument(fmt::format("there is no lane \"{}\"", name));
    lanes.emplace_back(*lane, limit);
  }
  const Stats before = pool.stats();
  const int min = changes.min_threads.value_or(before.min_threads);
  const int max = changes.max_threads.value_or(before.max_threads);
  // The last step that can fail is the first that changes anything.
  const bool differ = min != before.min_threads || max != before.max_threads;
  if (differ && !pool.set_thread_limits(min, max)) {
    throw std::invalid_argument(fmt::format("min_threads ({}) would be above max_threads ({})", min, max));
  }
  for (const auto& [lane, limit] : lanes) lane.set_max_concurrency(limit);

  const Stats after = pool.stats();
  PoolLimits set{after.min_threads, after.max_threads};
  for (const LaneStats& lane : after.lanes) {
    if (lane.max_concurrency != 0) set.lanes[lane.name] = lane.max_concurrency;
  }
  return set;
}

class PoolSource final : public Source {
 public:
  PoolSource(const ThreadPool& pool, PoolSurroundings surroundings, LibraryCode library_code)
      : Source({.name = pool.stats().name}),
        link_(detail::Watching::link(pool)),
        surroundings_(std::move(surroundings)),
        stacks_(detail::Watching::workers(pool), std::move(library_code)) {}

  Observation observe(Depth depth) override {
    return with_pool([&](const ThreadPool& pool) {
      Observation seen = observation_of(pool.stats(), depth);
      seen.resources = observe_resources(stacks_.pool());
      add_surroundings(seen);  // Here, since a server's parts last only as long as its pool.
      return seen;
    });
  }

  std::optional<Stacks> capture_stacks() override { return stacks_.capture(); }

  PoolLimits change_limits(const PoolLimits& changes) override {
    return with_pool([&](ThreadPool& pool) { return apply_limits(pool, changes); });
  }

 private:
  template <class Use>
  std::invoke_result_t<Use, ThreadPool&> with_pool(Use use) const {
    auto result = link_->with_pool(use);
    if (!result) throw SourceEnded("the pool has been destroyed");
    return *std::move(result);
  }

  void add_surroundings(Observation& seen) const {
    if (surroundings_.read_http) seen.http = std::make_shared<HttpStats>(surroundings_.read_http());
    for (LaneObservation& lane : seen.lanes) {
      if (surroundings_.lane_origins.contains(lane.name))
        lane.origin = surroundings_.lane_origins.at(lane.name);
      if (seen.http && seen.http->overdue.contains(lane.name))
        lane.overdue_for = seen.http->overdue.at(lane.name);
      if (seen.http && seen.http->by_lane.contains(lane.name))
        lane.requests = seen.http->by_lane.at(lane.name);
    }
  }

  const std::shared_ptr<const detail::PoolLink> link_;
  const PoolSurroundings surroundings_;
  StackSampler stacks_;
};

}  // namespace

std::shared_ptr<Source> make_pool_source(const ThreadPool& pool, PoolSurroundings surroundings,
                                         LibraryCode library_code) {
  return std::make_shared<PoolSource>(pool, std::move(surroundings), std::move(library_code));
}

}  // namespace poolwatch::native
