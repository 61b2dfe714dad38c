#pragma once

#include <cstdint>

#include "control/census.hpp"

namespace poolwatch::control {

/// Counts the work items that ASP.NET Core would have run beside ours, to accept, read and write. Here I/O
/// threads do that. Hill climbing takes such items for throughput, so without them it sees too little noise,
/// and climbs faster and more evenly than the real one.
///
/// They go through the queue as one round, which serves every socket that is ready and then queues again. So
/// there is a round for each request while nothing waits, and one for each pass through a backlog.
class ServerItems {
 public:
  /// Call with every census.
  void note(const Census& census);

  std::uint64_t completed() const { return completed_; }

 private:
  std::uint64_t completed_ = 0;
  std::uint64_t own_completed_ = 0;  ///< The pool's total at the last census.
  std::uint64_t next_round_at_ = 0;  ///< The total of started items at which the round is first in the queue.
};

}  // namespace poolwatch::control
