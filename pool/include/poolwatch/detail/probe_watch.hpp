#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "poolwatch/detail/workers.hpp"
#include "poolwatch/probe.hpp"
#include "poolwatch/stats.hpp"

namespace poolwatch::detail {

struct ProbeReading {
  LaneStats lane{};  ///< Without limits and histograms.
  std::uint64_t thread_state_failures = 0;
};

/// A Probe as the exporters see it. It may outlive the probe, and any thread may use it.
/// A probe has no thread of its own, so CPU time and blocked time are sampled by the calls of read().
class ProbeWatch {
 public:
  explicit ProbeWatch(const Probe& probe);

  const ProbeOptions& options() const;
  int processor_count() const { return processor_count_; }
  std::unique_ptr<Workers> workers() const;

  /// Nothing once the probe has ended.
  std::optional<ProbeReading> read();

 private:
  /// What the last reading showed of one thread.
  struct ThreadSample {
    std::uint64_t item = 0;
    std::chrono::nanoseconds cpu_time{};
    bool is_in_job = false;
    bool is_asleep = false;
  };

  const std::shared_ptr<const ProbeState> state_;
  const int processor_count_;

  std::mutex mutex_;
  std::map<pid_t, ThreadSample> samples_;
  std::chrono::steady_clock::time_point last_read_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds cpu_time_{};
  std::chrono::nanoseconds blocked_time_{};
  std::uint64_t state_failures_ = 0;
};

}  // namespace poolwatch::detail
