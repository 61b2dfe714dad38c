#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "model/time.hpp"

namespace poolwatch::sampling {

/// Runs a job that may hang on a thread of its own, so that nobody else waits for it longer than they choose.
/// Any thread may call any member.
class BackgroundCall {
 public:
  using Clock = std::chrono::steady_clock;
  /// Returns how soon to run again unasked; nothing for never. It must own all that it uses, since one that
  /// hangs is left behind. What it throws is dropped, and it runs again a second later.
  using Job = std::function<std::optional<Duration>(bool was_asked)>;
  using Ticket = std::uint64_t;

  /// The first run is when asked. Throws std::system_error if no thread can be started.
  BackgroundCall(const char* thread_name, Job job);
  BackgroundCall(const BackgroundCall&) = delete;
  BackgroundCall& operator=(const BackgroundCall&) = delete;
  /// Waits for a run that is under way, but only briefly.
  ~BackgroundCall();

  /// For a run that begins after this call.
  Ticket ask();
  /// Whether that run has ended. It gives up `patience` after `asked`, or after the start of an earlier run
  /// that still goes on, so a job that hangs costs one wait and not one for each caller.
  bool wait(Ticket ticket, Clock::time_point asked, Duration patience) const;
  /// How long the present run has taken; zero between runs.
  Duration busy_for() const;

 private:
  struct Shared;
  static void run(Shared& shared, const Job& job);

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace poolwatch::sampling
