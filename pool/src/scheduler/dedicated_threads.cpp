#include "scheduler/dedicated_threads.hpp"

#include <string>
#include <system_error>

#include "poolwatch/lane.hpp"
#include "scheduler/thread_context.hpp"

namespace poolwatch::detail {

std::shared_ptr<void> DedicatedThreads::take_place() {
  for (int taken = count();;) {
    if (taken >= cap_) {
      throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                              "poolwatch: all " + std::to_string(cap_) + " dedicated threads are in use");
    }
    if (count_->compare_exchange_weak(taken, taken + 1)) break;
  }
  return {nullptr, [count = count_](void*) { count->fetch_sub(1); }};
}

void DedicatedThreads::start(Item* item, ThreadKind kind) try {
  scheduler_.fork_detector.throw_if_forked_child();
  // The Hold is taken before the check, so that shutdown either waits for this thread or has refused it.
  const bool is_foreground = kind == ThreadKind::foreground;
  Hold hold = is_foreground ? Hold(scheduler_.lanes[0]) : Hold();
  if (scheduler_.crew.is_closed() && this_thread.owner != &scheduler_) throw PoolStopped();

  Scheduler* owner = is_foreground ? &scheduler_ : nullptr;
  auto body = [item, owner, events = scheduler_.events, hold = std::move(hold)] {
    this_thread = {.owner = owner, .events = events.get()};
    item->run();
    this_thread = {};
  };
  platform_.start_thread({"pool-dedicated", stack_size_, true}, std::move(body)).detach();
} catch (const std::system_error&) {
  start_failures_.fetch_add(1);
  item->discard();
  throw;
} catch (...) {
  item->discard();
  throw;
}

}  // namespace poolwatch::detail
