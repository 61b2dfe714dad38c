#pragma once

#include <atomic>
#include <mutex>

#include "os/platform.hpp"
#include "os/processor_count.hpp"
#include "poolwatch/options.hpp"
#include "scheduler/crew.hpp"

namespace poolwatch::detail {

/// How many processors the pool has. A quota or an affinity can change while it runs. For any thread.
class Processors {
 public:
  /// `options` is as the user gave it.
  Processors(const Options& options, os::Platform& platform);

  int count() const { return count_.load(); }
  os::ProcessorCount read() const;

  /// Asks the system again, and moves a minimum that is still at its default. True if the count changed.
  bool refresh(Crew& crew);

 private:
  os::Platform& platform_;
  const bool is_set_;
  const bool has_default_minimum_;
  mutable std::mutex mutex_;
  os::ProcessorCount last_;
  std::atomic<int> count_ = last_.count;
};

}  // namespace poolwatch::detail
