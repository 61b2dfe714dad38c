#pragma once

#include <optional>

#include "locks.hpp"
#include "model/process_stats.hpp"
#include "pool.hpp"
#include "stacks.hpp"

namespace poolwatch::dotnet::analysis {

/// Stacks pause the process and meters slow it, so neither is taken of a service that shows no sign of
/// trouble. This finds the signs, in evidence that costs it nothing.
class TroubleDetector {
 public:
  void add(trace::Instant time, const ProcessStats& process, const Pool& pool);
  void add(const trace::ThreadsRead& threads) { has_old_worker_ = threads.has_old_worker; }
  void add(const Capture& capture);

  bool wants_stacks(trace::Instant now, const Pool& pool, const LockWaits& locks) const;
  bool has_seen_blocking_for(trace::Instant now, Duration time) const;
  /// Whether, at the last tick, much of a processor was used and next to nothing completed.
  bool computes_alone() const { return ticks_of_lone_computing_ > 0; }
  /// Whether connections have lately become far more, as they do when requests pile up.
  bool has_connection_surge(trace::Instant now) const;

 private:
  struct Look {
    trace::Instant time{};
    int threads = 0;
    bool found_blocking = false;
    bool found_hang = false;  ///< Work that somebody waits for is blocked, or threads are deadlocked.
    bool found_running = false;
  };

  std::optional<Look> last_look_;
  // The first and the last of the looks that found blocking, with no long calm between them.
  trace::Instant first_blocking_{};
  std::optional<trace::Instant> last_blocking_;
  bool has_old_worker_ = false;

  std::optional<std::pair<trace::Instant, Duration>> last_cpu_;
  int ticks_of_lone_computing_ = 0;  ///< In a row.
  std::optional<double> usual_descriptors_;
  std::optional<trace::Instant> last_surge_;
};

}  // namespace poolwatch::dotnet::analysis
