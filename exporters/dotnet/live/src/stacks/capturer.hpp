#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <string>

#include "budget.hpp"
#include "live/process.hpp"
#include "live/watch_options.hpp"
#include "memory/lock_reader.hpp"
#include "process/threads.hpp"
#include "stacks/namer.hpp"
#include "stacks/round.hpp"

namespace poolwatch::dotnet::live {

enum class Urgency : std::uint8_t {
  at_leisure,  ///< At a random moment within a second, so that captures do not keep step with a periodic
               ///< load.
  usual,
  past_budget,  ///< As often as every 3 s, whatever the budgets say.
};

/// Takes the stacks of one process's threads, at a cost to it and to us that is bounded. Any thread may call
/// any member.
class Capturer {
 public:
  Capturer(const Process& process, int major_version, const WatchOptions& options)
      : process_(process),
        threads_(process.pid),
        locks_(process.pid, major_version),
        namer_(process, major_version, options.library_code),
        pauses_(300, std::chrono::milliseconds(options.is_one_look ? 300 : 60)) {}

  /// The event `Captured`. Nothing if it is too early for another. Throws AttachError or FormatError.
  std::optional<trace::Event> capture(std::optional<std::int64_t> jitted_methods, Urgency urgency);
  /// Costs the process nothing. Nothing if it is too early for another, or a capture is under way.
  std::optional<trace::ThreadsRead> read_threads();

  /// Nothing if there is none, or it has been asked for before.
  std::optional<Site> find_handler(const std::string& route, const std::string& callee);

  void note_new_code(trace::Instant time, const trace::Method& method) { namer_.note_new_code(time, method); }

 private:
  struct Look {
    Round round{};
    KernelThreads before{};
    KernelThreads after{};
    Duration between{};
    std::map<trace::ThreadId, trace::LockWait> locks{};
  };

  Look look();
  void read_locks(Look& look);
  KernelThreads read_kernel_threads();
  trace::CapturedThread describe(trace::ThreadId id, const Round::Sample& sample, const Look& look);

  const Process& process_;
  std::mutex mutex_;
  ThreadReader threads_;
  const memory::LockReader locks_;
  Namer namer_;
  std::set<std::pair<std::string, std::string>> handlers_looked_up_;
  std::minstd_rand random_{std::random_device()()};
  trace::Instant next_capture_{};
  trace::Instant threads_read_at_{};
  trace::Instant next_calm_reading_{};
  /// 0.33% of the time, and under 0.5% of any minute. The credit is for the first captures of an incident, or
  /// for all that one command takes.
  Budget pauses_;
  /// 1% of one of our processors, for reading /proc.
  Budget own_time_{100, std::chrono::milliseconds(100)};
};

}  // namespace poolwatch::dotnet::live
