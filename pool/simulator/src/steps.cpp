// Simulator::Engine: what a request does while it has a worker, and how its waits begin and end.

#include <algorithm>

#include "engine.hpp"

namespace poolwatch::simulator {
namespace {

/// From the release of a mutex until the waiter that was woken tries for it.
constexpr Duration wake_up_time = std::chrono::microseconds(50);

/// An awaited pause is cancelled when the client leaves. One that blocks its worker goes on.
Duration end_of_pause(Duration now, const Request& request) {
  const Step& pause = request.last_step();
  return std::min(now + pause.time, pause.blocking == Blocking::await ? request.client_leaves : never);
}

}  // namespace

void Simulator::Engine::proceed(Request& request) {
  while (request.next_step < request.steps.size()) {
    const Step& step = request.steps[request.next_step++];
    if (request.is_abandoned && step.kind == Step::Kind::acquire) break;
    if (request.is_abandoned && step.kind != Step::Kind::release) continue;
    switch (step.kind) {
      case Step::Kind::compute: return machine_.start(request, step.time);
      case Step::Kind::pause: timers_.add(end_of_pause(now_, request), &request); return begin_wait(request);
      case Step::Kind::acquire:
        if (!resources_[step.resource].try_enter(now_, request)) return begin_wait(request);
        break;
      case Step::Kind::release:
        resources_[step.resource].leave(now_);
        wake_waiters(resources_[step.resource]);
        break;
      case Step::Kind::next_item:
        monitor_view_.note_item_end(now_, request);
        ++census_.completed;
        ++census_.started;
        break;
    }
  }
  end_item(request);
  queues_.finish(request.route);
  end_request(request);
}

void Simulator::Engine::begin_wait(Request& request) {
  request.blocked_in = request.last_step().blocking;
  if (request.blocked_in == Blocking::await) {
    end_item(request);
  } else {
    monitor_view_.note_change(now_, request);
  }
  // Without stand-ins it is the policy that answers a declared wait, and .NET's is woken for it.
  if (request.blocked_in == Blocking::declared && !discipline_.has_stand_ins) tick_soon();
}

void Simulator::Engine::wake_waiters(ResourceQueue& resource) {
  while (Request* waiter = resource.take_next_waiter()) {
    if (resource.is_mutex) return timers_.add(now_ + wake_up_time, waiter);
    resource.try_enter(now_, *waiter);
    end_wait(*waiter);
  }
}

void Simulator::Engine::end_timer(Request& request) {
  const Step& step = request.last_step();
  if (step.kind == Step::Kind::acquire) {
    ResourceQueue& mutex = resources_[step.resource];
    if (!mutex.try_enter(now_, request)) return;
    wake_waiters(mutex);  // Its capacity may have been raised.
  }
  end_wait(request);
}

void Simulator::Engine::end_wait(Request& request) {
  switch (request.last_step().blocking) {
    case Blocking::sleep:
    case Blocking::hidden: return wake(request);
    case Blocking::declared:
    case Blocking::hidden_task: return queues_.push({QueuedItem::Kind::completion, &request, now_});
    case Blocking::await: return queues_.push({QueuedItem::Kind::continuation, &request, now_});
  }
}

void Simulator::Engine::wake(Request& request) {
  request.blocked_in.reset();
  monitor_view_.note_change(now_, request);
  awake_.push_back(&request);
}

void Simulator::Engine::end_item(Request& request) {
  monitor_view_.note_item_end(now_, request);
  --queues_[request.route].workers;
  --busy_;
  ++census_.completed;
  parked_since_.push_back(now_);
}

}  // namespace poolwatch::simulator
