#include "monitor_view.hpp"

#include <utility>

namespace poolwatch::simulator {

void MonitorView::note_change(Duration now, Request& request) {
  if (request.blocked_in == Blocking::declared || request.seen_in == Blocking::declared) {
    see(now, request);
  } else if (!std::exchange(request.is_listed, true)) {
    changed_.push_back(&request);
  }
}

void MonitorView::note_item_end(Duration now, Request& request) {
  if (!request.slept) return;
  see(now, request);
  if (*request.slept > Duration()) lanes[request.route].ended.add(*request.slept);
  count(now, request, -1);
  request.slept.reset();
}

void MonitorView::look(Duration now, control::Census& census) {
  for (Request* request : changed_) {
    request->is_listed = false;
    see(now, *request);
  }
  changed_.clear();
  census.declared_blocked = declared_;
  census.newly_asleep = std::exchange(newly_asleep_, 0);
  census.woken = woken_;
}

void MonitorView::see(Duration now, Request& request) {
  const auto state = request.blocked_in == Blocking::await ? std::nullopt : request.blocked_in;
  if (state == request.seen_in) return;
  count(now, request, -1);
  newly_asleep_ += request.seen_in ? 0 : 1;
  request.slept =
      request.slept.value_or(Duration()) + (request.seen_in ? now - request.seen_since : Duration());
  request.seen_in = state;
  request.seen_since = now;
  count(now, request, +1);
}

void MonitorView::count(Duration now, const Request& request, int change) {
  if (!request.seen_in) {
    woken_ += request.slept ? change : 0;
    return;
  }
  settle(now, request.route);
  control::LaneCensus& lane = lanes[request.route];
  asleep_ += change;
  lane.examined = lane.asleep += change;
  lane.on_timer += request.seen_in == Blocking::sleep ? change : 0;
  declared_ += request.seen_in == Blocking::declared ? change : 0;
}

void MonitorView::settle(Duration now, std::size_t lane) {
  lanes[lane].blocked_time = blocked_time(now, lane);
  settled_at_[lane] = now;
}

std::span<const control::FutexWaiter> MonitorView::futex_waiters(Duration now,
                                                                 std::span<const ResourceQueue> resources) {
  futex_waiters_.clear();
  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (!resources[index].is_mutex) continue;  // Its waiters each have an address of their own.
    for (const Request* request : resources[index].waiters()) {
      if (request->seen_in) futex_waiters_.push_back({index + 1, request->route, now - request->seen_since});
    }
  }
  return futex_waiters_;
}

}  // namespace poolwatch::simulator
