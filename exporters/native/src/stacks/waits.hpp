#pragma once

#include <optional>

#include "stacks/descriptors.hpp"
#include "stacks/kernel.hpp"
#include "stacks/stack_reader.hpp"

namespace poolwatch::native {

/// What a sleeping thread waits for, as far as its system call and its stack tell.
struct NativeWait {
  WaitTarget target{};  ///< Only the kind, for a wait that has no descriptor.
  /// The same for all who queue for one lock, semaphore or condition variable; 0 for other waits.
  MemoryAddress queue = 0;
  /// Where glibc keeps the id of the thread that holds the lock; 0 if nowhere.
  MemoryAddress holder_field = 0;
  bool has_timeout = false;  ///< Known only of locks and other futex waits.
};

NativeWait wait_of(const SystemCall& call, const CallStack& stack);

}  // namespace poolwatch::native
