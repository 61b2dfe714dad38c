// Simulator::Engine: what a visit does while it has a worker, and how its waits begin and end.

#include <algorithm>

#include "engine.hpp"

namespace poolwatch::simulator {
namespace {

/// From the release of a mutex until the waiter that was woken tries for it.
constexpr Duration wake_up_time = std::chrono::microseconds(50);

/// An awaited pause is cancelled when the client leaves. One that blocks its worker goes on.
Duration end_of_pause(Duration now, const Visit& visit) {
  const Move& pause = visit.last_move();
  return std::min(now + pause.time, pause.blocking == Blocking::await ? visit.client_leaves : never);
}

}  // namespace

void Simulator::Engine::proceed(Visit& visit) {
  while (visit.next_move < visit.moves.size()) {
    const Move& move = visit.moves[visit.next_move++];
    if (visit.is_abandoned && move.kind == Move::Kind::acquire) break;
    if (visit.is_abandoned && move.kind != Move::Kind::release) continue;
    switch (move.kind) {
      case Move::Kind::compute: return machine_.start(visit, move.time);
      case Move::Kind::pause: timers_.add(end_of_pause(now_, visit), &visit); return begin_wait(visit);
      case Move::Kind::acquire:
        if (!turnstiles_[move.resource].try_enter(now_, visit)) return begin_wait(visit);
        break;
      case Move::Kind::release:
        turnstiles_[move.resource].leave(now_);
        call_waiters(turnstiles_[move.resource]);
        break;
      case Move::Kind::next_item:
        lookout_.note_item_end(now_, visit);
        ++census_.completed;
        ++census_.started;
        break;
    }
  }
  end_item(visit);
  queues_.finish(visit.route);
  end_request(visit);
}

void Simulator::Engine::begin_wait(Visit& visit) {
  visit.blocked_in = visit.last_move().blocking;
  if (visit.blocked_in == Blocking::await) {
    end_item(visit);
  } else {
    lookout_.note_change(now_, visit);
  }
  // Without stand-ins it is the policy that answers a declared wait, and .NET's is woken for it.
  if (visit.blocked_in == Blocking::declared && !discipline_.has_stand_ins) hasten_tick();
}

void Simulator::Engine::call_waiters(Turnstile& turnstile) {
  while (Visit* waiter = turnstile.call_next()) {
    if (turnstile.is_mutex) return timers_.add(now_ + wake_up_time, waiter);
    turnstile.try_enter(now_, *waiter);
    end_wait(*waiter);
  }
}

void Simulator::Engine::end_timer(Visit& visit) {
  const Move& move = visit.last_move();
  if (move.kind == Move::Kind::acquire) {
    Turnstile& mutex = turnstiles_[move.resource];
    if (!mutex.try_enter(now_, visit)) return;
    call_waiters(mutex);  // Its capacity may have been raised.
  }
  end_wait(visit);
}

void Simulator::Engine::end_wait(Visit& visit) {
  switch (visit.last_move().blocking) {
    case Blocking::sleep:
    case Blocking::hidden: return wake(visit);
    case Blocking::declared:
    case Blocking::hidden_task: return queues_.push({Ticket::Kind::completion, &visit, now_});
    case Blocking::await: return queues_.push({Ticket::Kind::continuation, &visit, now_});
  }
}

void Simulator::Engine::wake(Visit& visit) {
  visit.blocked_in.reset();
  lookout_.note_change(now_, visit);
  awake_.push_back(&visit);
}

void Simulator::Engine::end_item(Visit& visit) {
  lookout_.note_item_end(now_, visit);
  --queues_[visit.route].workers;
  --busy_;
  ++census_.completed;
  parked_since_.push_back(now_);
}

}  // namespace poolwatch::simulator
