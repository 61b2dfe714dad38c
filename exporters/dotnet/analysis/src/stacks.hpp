#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "locks.hpp"
#include "model/stacks.hpp"
#include "pool.hpp"
#include "routes.hpp"
#include "seen_thread.hpp"

namespace poolwatch::dotnet::analysis {

/// What one capture showed.
struct Capture {
  trace::Instant time{};
  std::shared_ptr<const Stacks> stacks{};
  Census census{};
  int dedicated_threads = 0;
  std::vector<trace::ThreadId> blocked_workers{};
  /// The longest wait of work that somebody waits for. Absent if no such work is blocked.
  std::optional<Duration> longest_awaited_wait{};
  bool has_passing_wait = false;  ///< A worker is blocked that has lately run, and is no listener.
  bool lacks_holder = false;      ///< Workers queue for a lock whose holder is not known for sure.
  bool lacks_route = false;       ///< Workers are in a handler that has no frame, on an unknown route.

  bool is_all_blocked() const { return census.busy.blocked > 0 && census.busy.blocked == census.threads(); }
};

/// Interprets the captures of one process.
class Captures {
 public:
  Capture add(trace::Instant time, const trace::Captured& captured, const LockWaits& locks, Routes& routes);

 private:
  bool is_worker(const trace::CapturedThread& thread, const ThreadStack& stack) const;
  void settle_lock_waits(std::vector<SeenThread>& threads);

  std::map<trace::ThreadId, bool> was_worker_;  ///< As of the last capture.
  /// Where a thread has been seen to wait for a lock. On .NET 8 and 9 its frames may not show that.
  std::set<Site> lock_statements_;
};

}  // namespace poolwatch::dotnet::analysis
