#pragma once

#include <mutex>
#include <optional>

#include "counter_feed.hpp"
#include "model/source.hpp"
#include "process/settings.hpp"
#include "signs.hpp"
#include "stacks/capturer.hpp"

namespace poolwatch::dotnet {

/// One process that is being watched. As for a Source, each of the two members has a thread of its own.
class Target {
 public:
  Target(Process process, Duration interval)
      : process_(std::move(process)), interval_(interval), capturer_(process_) {}

  const Process& process() const { return process_; }

  /// Opens a session if there is none. Throws AttachError.
  Observation observe(Depth depth);
  std::optional<Stacks> capture_stacks();

 private:
  Tick read_tick();
  void open_feed();
  void note_signs(const Counters& counters);

  const Process process_;
  const Duration interval_;

  // For observe().
  std::optional<CounterFeed> feed_;
  Clock::time_point next_attempt_{};
  std::string failure_;  ///< Of the last attempt.
  std::uint64_t incarnation_ = 0;
  std::uint64_t seen_ticks_ = 0;
  PoolSettings settings_;
  Clock::time_point next_thread_check_{};
  int runnable_ = 0;

  // For capture_stacks().
  Capturer capturer_;
  std::optional<Capture> last_capture_;

  std::mutex mutex_;
  Signs signs_;
  WorkerThreads workers_;
};

}  // namespace poolwatch::dotnet
