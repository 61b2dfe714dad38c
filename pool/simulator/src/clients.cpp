// Simulator::Engine: requests that arrive, are refused, lose their client and end.

#include "engine.hpp"

namespace poolwatch::simulator {

void Simulator::Engine::arrive(Request& request) {
  if (door_ && !door_->admits(request.number, request.route, now_)) return arrivals_.finish(now_, request);
  if (request.client_leaves != never)
    client_departures_.add(request.client_leaves, {&request, request.number});
  queues_.push({QueuedItem::Kind::new_work, &request, now_});
}

void Simulator::Engine::begin_request(Request& request) {
  request.has_started = true;
  if (door_ && !door_->lets_start(request.number, now_)) request.is_abandoned = true;
}

void Simulator::Engine::lose_client() {
  const auto [request, number] = client_departures_.take();
  if (!request->is_live || request->number != number) return;
  request->is_abandoned = true;
  if (door_) door_->on_client_gone(number, now_);
  if (!request->has_started) {
    queues_.revoke(*request);
    return end_request(*request);
  }
  // A wait for a permit ends with the request. A wait for a mutex cannot be interrupted.
  if (!request->blocked_in || request->last_step().kind != Step::Kind::acquire) return;
  ResourceQueue& resource = resources_[request->last_step().resource];
  if (resource.is_mutex || !resource.remove_waiter(*request)) return;
  request->steps.resize(request->next_step);
  end_wait(*request);
}

void Simulator::Engine::end_request(Request& request) {
  if (door_) door_->on_end(request.number, now_);
  if (!request.is_abandoned) finished_.push_back({request.route, request.arrived, now_ - request.arrived});
  arrivals_.finish(now_, request);
}

}  // namespace poolwatch::simulator
