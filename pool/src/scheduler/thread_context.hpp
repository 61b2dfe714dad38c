#pragma once

namespace poolwatch::detail {

class EventSink;
class Scheduler;
struct Worker;

/// The pool, if any, that the calling thread belongs to.
struct ThreadContext {
  Scheduler* owner = nullptr;  ///< The pool whose shutdown waits for this thread.
  Worker* worker = nullptr;    ///< If it is one of the owner's workers.
  EventSink* events = nullptr;

  Scheduler* batching_for = nullptr;  ///< See WakeBatch.
  bool owes_wake = false;
};

inline constinit thread_local ThreadContext this_thread;

}  // namespace poolwatch::detail
