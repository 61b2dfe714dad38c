#include "native/probe_source.hpp"

#include <algorithm>
#include <utility>

#include "native/own_process.hpp"
#include "poolwatch/detail/probe_watch.hpp"
#include "stacks/resources.hpp"
#include "stacks/stack_sampler.hpp"

namespace poolwatch::native {
namespace {

class ProbeSource final : public Source {
 public:
  ProbeSource(const Probe& probe, LibraryCode library_code)
      : Source({.name = probe.name(), .kind = SourceKind::probe}),
        watch_(probe),
        stacks_(watch_.workers(), std::move(library_code)) {}

  Observation observe(Depth depth) override {
    const auto reading = watch_.read();
    if (!reading) throw SourceEnded("the probe has been destroyed");
    const LaneStats& lane = reading->lane;
    const WorkerStates workers{.running = lane.running, .blocked = lane.blocked};
    Observation seen{
        .processors = watch_.processor_count(),
        .workers = workers,
        .queued = lane.queued,
        .oldest_queued_age = lane.oldest_queued_age,
        .completed = lane.completed,
        .thread_state_failures = reading->thread_state_failures,
        .lanes = {{.name = lane.name,
                   .origin = lane.origin,
                   .waits_in = lane.waits_in,
                   .queued = lane.queued,
                   .oldest_queued_age = lane.oldest_queued_age,
                   .workers = workers,
                   .submitted = lane.submitted,
                   .started = lane.started,
                   .completed = lane.completed,
                   .cpu_time = lane.cpu_time,
                   .blocked_time = lane.blocked_time}},
        .resources = observe_resources(stacks_.pool()),
        .process = depth == Depth::scrape ? read_process_stats() : ProcessStats{.cpu = read_cpu_times()}};
    if (const int threads = watch_.options().threads; threads > 0) {
      seen.growth = Growth::never;
      seen.min_threads = seen.max_threads = seen.goal = threads;
      // A thread that waits for a oneTBB group runs jobs too.
      seen.threads = std::max(threads, workers.active());
      seen.available = *seen.threads - workers.active();
    }
    return seen;
  }

  std::optional<Stacks> capture_stacks() override { return stacks_.capture(); }

 private:
  detail::ProbeWatch watch_;
  StackSampler stacks_;
};

}  // namespace

std::shared_ptr<Source> make_probe_source(const Probe& probe, LibraryCode library_code) {
  return std::make_shared<ProbeSource>(probe, std::move(library_code));
}

}  // namespace poolwatch::native
