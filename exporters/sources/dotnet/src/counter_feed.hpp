#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "counters.hpp"
#include "ipc/session.hpp"
#include "process/workers.hpp"

namespace poolwatch::dotnet {

/// The session that stays open, and the latest counters from it.
class CounterFeed {
 public:
  /// Throws AttachError.
  CounterFeed(const Process& process, std::chrono::nanoseconds interval);

  /// Waits for the first tick, and briefly for one after `seen_ticks` if that is due. Throws AttachError if
  /// the latest is old, and FormatError.
  Counters read(std::uint64_t seen_ticks);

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
  Clock::time_point last_tick_ = Clock::now();
  Session session_;  // Last, since its thread uses the others.
};

}  // namespace poolwatch::dotnet
