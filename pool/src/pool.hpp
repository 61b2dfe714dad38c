#pragma once

#include <memory>
#include <string>

#include "monitor/monitor.hpp"
#include "os/platform.hpp"
#include "poolwatch/detail/watching.hpp"
#include "poolwatch/options.hpp"
#include "poolwatch/stats.hpp"
#include "scheduler/dedicated_threads.hpp"
#include "scheduler/scheduler.hpp"

namespace poolwatch::detail {

/// What tests replace.
struct TestOverrides {
  std::shared_ptr<os::Platform> platform = std::make_shared<os::Platform>();
  bool has_monitor = true;  ///< A monitor wakes workers too, which would hide a lost wake-up from a test.
};

/// What a ThreadPool owns.
class Pool {
 public:
  explicit Pool(Options options, TestOverrides overrides = {});
  ~Pool();

  Stats stats() const;
  std::vector<BlockedWorker> blocked_workers() const;
  bool refresh_processor_count() { return processors_.refresh(scheduler.crew); }
  bool shutdown(Clock::time_point deadline);

 private:
  const std::shared_ptr<os::Platform> platform_;
  Processors processors_;
  const Options options_;

 public:
  Scheduler scheduler;
  DedicatedThreads dedicated;

 private:
  Monitor monitor_;
};

}  // namespace poolwatch::detail
