#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "seen_thread.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// Who waits for which lock and who has it, by the runtime's events. A thread that was waiting before the
/// events began is not among them.
class LockWaits {
 public:
  void begin(trace::Instant time, trace::ThreadId thread, const trace::LockWait& wait);
  void end(trace::ThreadId thread);
  void clear() { *this = {}; }

  /// With the lock's latest owner, since the one that the thread found may have let go.
  std::optional<trace::LockWait> wait_of(trace::ThreadId thread, trace::Instant time) const;
  /// Whether that owner is only the last waiter to get the lock. Taking a free lock leaves no event.
  bool is_owner_in_doubt(std::uint64_t lock) const { return locks_.at(lock).is_owner_in_doubt; }
  /// Zero if it does not wait.
  Duration waited(trace::ThreadId thread, trace::Instant time) const;
  /// When the oldest of the open waits began.
  std::optional<trace::Instant> oldest() const;

 private:
  struct Wait {
    std::uint64_t lock = 0;
    trace::Instant began{};
  };
  struct Lock {
    trace::ThreadId owner = 0;
    bool is_owner_in_doubt = false;
    int waiters = 0;
  };

  std::unordered_map<trace::ThreadId, Wait> waits_;
  std::unordered_map<std::uint64_t, Lock> locks_;  ///< Those with waiters.
};

/// Fills in the holder for each thread that waits for a lock or a semaphore. Returns the deadlocks.
std::vector<std::vector<Place>> find_holders(std::vector<SeenThread>& threads);

}  // namespace poolwatch::dotnet::analysis
