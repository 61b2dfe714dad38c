#include "locks.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;
using trace::Instant;
using trace::ThreadId;

/// Owners are read one after another, so among locks that change hands a cycle can seem to be there.
constexpr Duration shortest_deadlock = 500ms;

/// The threads that wait at one place.
struct Queue {
  std::vector<SeenThread*> waiters{};
  Duration longest_wait{};
};

bool queues(const SeenThread& thread) {
  return (thread.waits_for(WaitKind::lock) || thread.waits_for(WaitKind::permit)) &&
         thread.wait->detail != WaitDetail::connection_pool;
}

void set_holder(SeenThread& waiter, const SeenThread& holder, bool is_probable) {
  waiter.wait->holder = holder.place;
  waiter.wait->holder_thread = {.id = holder.id,
                                .is_dedicated = !holder.is_worker,
                                .waits_for = holder.wait ? holder.wait->kind : std::nullopt,
                                .is_probable = is_probable};
}

/// Whether the thread is further on in the method in which the waiter stands.
bool has_passed(const SeenThread& thread, const SeenThread& waiter) {
  if (!waiter.place.site) return false;
  const Site& gate = *waiter.place.site;
  return std::ranges::any_of(thread.stack->frames, [&](const trace::Frame& frame) {
    return frame.site.function == gate.function && frame.site.file == gate.file &&
           frame.site.line >= gate.line;
  });
}

/// Null unless the candidates are all at one place.
const SeenThread* probable_holder(const Queue& queue, const std::vector<SeenThread>& threads) {
  const SeenThread& waiter = *queue.waiters.front();
  const auto the_one = [&](auto is_candidate) -> const SeenThread* {
    const SeenThread* found = nullptr;
    for (const SeenThread& thread : threads) {
      if (!thread.place.site || thread.place == waiter.place || !is_candidate(thread)) continue;
      if (found != nullptr && found->place != thread.place) return nullptr;
      found = &thread;
    }
    return found;
  };
  if (const auto* ahead = the_one([&](const SeenThread& thread) { return has_passed(thread, waiter); }))
    return ahead;
  // A semaphore's holder may be awaiting something, and so have no thread.
  if (!waiter.waits_for(WaitKind::lock) || queue.longest_wait < 1s) return nullptr;
  return the_one([&](const SeenThread& thread) {
    return thread.unmoved_for >= queue.longest_wait * 9 / 10 && thread.work() == Work::awaited;
  });
}

std::vector<std::vector<Place>> find_cycles(const std::map<ThreadId, const SeenThread*>& by_id) {
  const auto holder_of = [&](const SeenThread* thread) -> const SeenThread* {
    if (!thread->wait || thread->unmoved_for < shortest_deadlock) return nullptr;
    const auto& holder = thread->wait->holder_thread;
    return holder && !holder->is_probable ? by_id.at(holder->id) : nullptr;
  };
  std::vector<std::vector<Place>> cycles;
  std::set<const SeenThread*> visited;
  for (const auto& [id, first] : by_id) {
    std::vector<const SeenThread*> path;
    const SeenThread* thread = first;
    for (; thread != nullptr && visited.insert(thread).second; thread = holder_of(thread))
      path.push_back(thread);
    std::vector<Place> cycle;
    for (auto member = std::ranges::find(path, thread); member != path.end(); ++member)
      cycle.push_back((*member)->place);
    if (!cycle.empty()) cycles.push_back(std::move(cycle));
  }
  return cycles;
}

}  // namespace

void LockWaits::begin(Instant time, ThreadId thread, const trace::LockWait& wait) {
  constexpr std::size_t most_waits = 1 << 16;
  end(thread);
  if (waits_.size() == most_waits) clear();
  waits_[thread] = {wait.lock, time};
  Lock& lock = locks_[wait.lock];
  ++lock.waiters;
  if (wait.owner == 0) return;
  lock.owner = wait.owner;
  lock.is_owner_in_doubt = false;
}

void LockWaits::end(ThreadId thread) {
  const auto wait = waits_.extract(thread);
  if (!wait) return;
  const auto lock = locks_.find(wait.mapped().lock);
  lock->second.owner = thread;
  lock->second.is_owner_in_doubt = true;
  if (--lock->second.waiters == 0) locks_.erase(lock);
}

std::optional<trace::LockWait> LockWaits::wait_of(ThreadId thread, Instant time) const {
  const auto wait = waits_.find(thread);
  if (wait == waits_.end() || wait->second.began > time) return std::nullopt;
  const std::uint64_t lock = wait->second.lock;
  // Before .NET 8 the events do not say which lock.
  return trace::LockWait{lock, lock == 0 ? 0 : locks_.at(lock).owner};
}

Duration LockWaits::waited(ThreadId thread, Instant time) const {
  const auto wait = waits_.find(thread);
  return wait == waits_.end() ? Duration() : std::max(time - wait->second.began, Duration());
}

std::optional<Instant> LockWaits::oldest() const {
  std::optional<Instant> oldest;
  for (const auto& [thread, wait] : waits_) oldest = std::min(wait.began, oldest.value_or(wait.began));
  return oldest;
}

std::vector<std::vector<Place>> find_holders(std::vector<SeenThread>& threads) {
  std::map<ThreadId, const SeenThread*> by_id;
  for (const SeenThread& thread : threads) by_id[thread.id] = &thread;

  std::map<std::pair<std::string, std::optional<Site>>, Queue> queues_by_place;
  for (SeenThread& thread : threads) {
    if (!queues(thread)) continue;
    Queue& queue = queues_by_place[{thread.place.lane, thread.place.site}];
    queue.waiters.push_back(&thread);
    queue.longest_wait = std::max(queue.longest_wait, thread.unmoved_for);

    const auto owner = thread.lock ? by_id.find(thread.lock->owner) : by_id.end();
    if (owner == by_id.end()) continue;
    // The owner is read a moment after the stacks. One that was then still waiting has only just taken over.
    const SeenThread& holder = *owner->second;
    const bool has_just_taken_over =
        holder.is_idle() || (queues(holder) && (holder.lock ? holder.lock->lock == thread.lock->lock
                                                            : holder.place == thread.place));
    if (!has_just_taken_over) set_holder(thread, holder, thread.is_owner_in_doubt);
  }

  for (const auto& [place, queue] : queues_by_place) {
    const auto told =
        std::ranges::find_if(queue.waiters, [](auto* waiter) { return waiter->wait->holder.has_value(); });
    const SeenThread* holder = told != queue.waiters.end() ? by_id.at((*told)->wait->holder_thread->id)
                                                           : probable_holder(queue, threads);
    for (SeenThread* waiter : queue.waiters) {
      if (holder != nullptr && holder != waiter && !waiter->wait->holder) set_holder(*waiter, *holder, true);
    }
  }
  return find_cycles(by_id);
}

}  // namespace poolwatch::dotnet::analysis
