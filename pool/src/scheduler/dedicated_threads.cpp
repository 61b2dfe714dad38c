#include "scheduler/dedicated_threads.hpp"

#include <string>
#include <system_error>

#include "poolwatch/lane.hpp"
#include "scheduler/thread_context.hpp"

namespace poolwatch::detail {

void DedicatedThreads::start(Item* item, ThreadKind kind) {
  const int others = count_->fetch_add(1);
  try {
    if (others >= cap_) {
      throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                              "poolwatch: all " + std::to_string(cap_) + " dedicated threads are in use");
    }
    start_counted(item, kind);
  } catch (...) {
    count_->fetch_sub(1);
    item->discard();
    throw;
  }
}

void DedicatedThreads::start_counted(Item* item, ThreadKind kind) {
  // Hold before the test, so that shutdown either waits for this thread or has refused it.
  const bool is_foreground = kind == ThreadKind::foreground;
  Hold hold = is_foreground ? Hold(scheduler_.lanes[0]) : Hold();
  if (scheduler_.crew.is_closed() && this_thread.owner != &scheduler_) throw PoolStopped();

  auto body = [item, owner = is_foreground ? &scheduler_ : nullptr, events = scheduler_.events,
               count = count_, hold = std::move(hold)] {
    this_thread = {.owner = owner, .events = events.get()};
    item->run();
    this_thread = {};
    count->fetch_sub(1);
  };
  try {
    platform_.start_thread("pool-dedicated", std::move(body)).detach();
  } catch (const std::system_error&) {
    start_failures_.fetch_add(1);
    throw;
  }
}

}  // namespace poolwatch::detail
