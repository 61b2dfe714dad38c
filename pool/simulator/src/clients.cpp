// Simulator::Engine: requests that arrive, are refused, lose their client and end.

#include "engine.hpp"

namespace poolwatch::simulator {

void Simulator::Engine::arrive(Visit& visit) {
  if (door_ && !door_->admits(visit.number, visit.route, now_)) return arrivals_.finish(now_, visit);
  if (visit.client_leaves != never) leavings_.add(visit.client_leaves, {&visit, visit.number});
  queues_.push({Ticket::Kind::new_work, &visit, now_});
}

void Simulator::Engine::begin_request(Visit& visit) {
  visit.has_started = true;
  if (door_ && !door_->lets_start(visit.number, now_)) visit.is_abandoned = true;
}

void Simulator::Engine::lose_client() {
  const auto [visit, number] = leavings_.take();
  if (!visit->is_live || visit->number != number) return;
  visit->is_abandoned = true;
  if (door_) door_->on_client_gone(number, now_);
  if (!visit->has_started) {
    queues_.revoke(*visit);
    return end_request(*visit);
  }
  // A wait for a permit ends with the request. A wait for a mutex cannot be interrupted.
  if (!visit->blocked_in || visit->last_move().kind != Move::Kind::acquire) return;
  Turnstile& turnstile = turnstiles_[visit->last_move().resource];
  if (turnstile.is_mutex || !turnstile.leave_line(*visit)) return;
  visit->moves.resize(visit->next_move);
  end_wait(*visit);
}

void Simulator::Engine::end_request(Visit& visit) {
  if (door_) door_->on_end(visit.number, now_);
  if (!visit.is_abandoned) finished_.push_back({visit.route, visit.arrived, now_ - visit.arrived});
  arrivals_.finish(now_, visit);
}

}  // namespace poolwatch::simulator
