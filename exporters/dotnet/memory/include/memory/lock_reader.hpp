#pragma once

#include <cstdint>
#include <optional>

#include "memory/process_memory.hpp"

namespace poolwatch::dotnet::memory {

struct LockWait {
  std::uint64_t lock = 0;   ///< Its address. The garbage collector may move a System.Threading.Lock.
  std::uint64_t owner = 0;  ///< A thread id in the process's own pid namespace. The thread may have ended.

  friend bool operator==(const LockWait&, const LockWait&) = default;
};

/// Finds the lock that a thread waits for, however long ago it began to: a monitor, or a
/// System.Threading.Lock. It may be used from any thread.
class LockReader {
 public:
  LockReader(int pid, int major_version);

  /// If not, for want of rights or of a known layout, `wait_of` gives nothing for any thread.
  bool can_read() const { return knows_layout(major_version_) && memory_.is_open(); }

  /// Takes a thread id of our pid namespace. Nothing unless the thread is asleep in a wait to enter a lock
  /// that has an owner. A thread in Monitor.Wait waits for the lock only after its pulse.
  std::optional<LockWait> wait_of(int thread) const;

 private:
  int pid_;
  int major_version_;
  ProcessMemory memory_;
};

}  // namespace poolwatch::dotnet::memory
