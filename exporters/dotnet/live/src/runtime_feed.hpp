#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "inbox.hpp"
#include "live/session.hpp"

namespace poolwatch::dotnet::live {

/// Keeps the runtime's own events coming: those of the pool, the collector, locks and new code. They have a
/// session of their own, since every worker writes them, and a buffer that they fill must not cost us
/// counters.
class RuntimeFeed {
 public:
  using OnNewCode = std::function<void(trace::Instant, const trace::Method&)>;

  /// Throws AttachError.
  RuntimeFeed(const Process& process, Inbox& inbox, OnNewCode on_new_code);

  /// Call it about once a second. It leaves out the events of locks for a while when they come so fast that
  /// they would slow the process. Throws AttachError.
  void keep_up(bool wants_lock_events);
  bool is_over() const { return session_ && session_->is_over(); }

 private:
  void open();

  const Process& process_;
  Inbox& inbox_;
  const OnNewCode on_new_code_;
  std::optional<trace::Instant> locks_left_out_since_;
  trace::Instant counted_since_ = now();
  std::atomic<std::int64_t> lock_waits_ = 0;
  std::optional<Session> session_;  // Last, since its thread uses the others.
};

}  // namespace poolwatch::dotnet::live
