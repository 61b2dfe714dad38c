#pragma once

// Vocabulary. An *item* is one callable. It is *new work*, which waits for its lane's limit; a *continuation*
// of work that was admitted earlier; or a *child*, which goes to the deque of the worker that made it. New
// work and continuations wait in Lanes, children in Deques. The Crew owns the threads, and each of them runs
// a Dispatcher. Nothing here measures or decides: the monitor does, and sets the goal, the limits and the
// ranks.
//
// Turned down: moving batches from the global queue to a deque (it breaks arrival order, and strands items
// behind a worker that blocks); running unrelated items inside Task::get (it deadlocks on the caller's
// locks); a bitmap of busy lanes (it costs every push a shared write, to save a scan of cache lines that are
// loaded anyway).

#include <atomic>
#include <functional>
#include <memory>

#include "control/controller.hpp"
#include "os/fork_detector.hpp"
#include "os/platform.hpp"
#include "poolwatch/options.hpp"
#include "scheduler/crew.hpp"
#include "scheduler/deques.hpp"
#include "scheduler/doorbell.hpp"
#include "scheduler/event_sink.hpp"
#include "scheduler/lanes.hpp"

namespace poolwatch::detail {

/// The parts that run items, wired together.
class Scheduler final : public Crew::Work {
 public:
  /// `options` has its defaults filled in.
  Scheduler(const Options& options, os::Platform& platform)
      : discipline(control::discipline_of(options.policy)),
        on_exception(options.on_exception),
        events(std::make_shared<EventSink>(options.on_event)),
        crew(options, discipline, *this, platform, doorbell),
        lanes(*this, crew, discipline),
        deques(crew) {}

  bool has_work() override { return lanes.has_work() || deques.has_work(); }
  void serve(Worker& worker) override;

  const os::ForkDetector fork_detector;
  const control::Discipline discipline;
  const std::function<void(std::exception_ptr)> on_exception;
  const std::shared_ptr<EventSink> events;
  alignas(cache_line) Doorbell doorbell;
  Crew crew;
  Lanes lanes;
  Deques deques;
  alignas(cache_line) std::atomic<std::int64_t> holds = 0;
};

}  // namespace poolwatch::detail
