#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "counters.hpp"
#include "ipc/session.hpp"
#include "model/process_stats.hpp"
#include "process/workers.hpp"

namespace poolwatch::dotnet {

struct Tick {
  Counters counters{};
  std::optional<ProcessStats> process{};  ///< Read at the tick, so that all rates are of one span.
};

/// The session that stays open, and the latest counters from it.
class CounterFeed {
 public:
  /// Throws AttachError.
  CounterFeed(const Process& process, std::chrono::nanoseconds interval);

  /// The latest. It waits a little for the first. Throws AttachError if there is none, or it is old.
  Tick read();

  bool is_over() const { return session_.is_over(); }
  /// Of a feed that is over: throws FormatError if that was the cause.
  void check_format() const { session_.wait(); }

 private:
  void add(const Event& event);

  const Process& process_;
  const std::chrono::nanoseconds interval_;
  std::mutex mutex_;
  std::condition_variable ticked_;
  CounterReader reader_;
  std::optional<ProcessStats> process_stats_;
  Clock::time_point last_tick_ = Clock::now();
  Session session_;  // Last, since its thread uses the others.
};

}  // namespace poolwatch::dotnet
