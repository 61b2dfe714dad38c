#include "lookout.hpp"

#include <utility>

namespace poolwatch::simulator {

void Lookout::note_change(Duration now, Visit& visit) {
  if (visit.blocked_in == Blocking::declared || visit.seen_in == Blocking::declared) {
    see(now, visit);
  } else if (!std::exchange(visit.is_listed, true)) {
    changed_.push_back(&visit);
  }
}

void Lookout::note_item_end(Duration now, Visit& visit) {
  if (!visit.slept) return;
  see(now, visit);
  if (*visit.slept > Duration()) lanes[visit.route].ended.add(*visit.slept);
  count(now, visit, -1);
  visit.slept.reset();
}

void Lookout::look(Duration now, control::Census& census) {
  for (Visit* visit : changed_) {
    visit->is_listed = false;
    see(now, *visit);
  }
  changed_.clear();
  census.declared_blocked = declared_;
  census.newly_asleep = std::exchange(newly_asleep_, 0);
  census.woken = woken_;
}

void Lookout::see(Duration now, Visit& visit) {
  const auto state = visit.blocked_in == Blocking::await ? std::nullopt : visit.blocked_in;
  if (state == visit.seen_in) return;
  count(now, visit, -1);
  newly_asleep_ += visit.seen_in ? 0 : 1;
  visit.slept = visit.slept.value_or(Duration()) + (visit.seen_in ? now - visit.seen_since : Duration());
  visit.seen_in = state;
  visit.seen_since = now;
  count(now, visit, +1);
}

void Lookout::count(Duration now, const Visit& visit, int change) {
  if (!visit.seen_in) {
    woken_ += visit.slept ? change : 0;
    return;
  }
  settle(now, visit.route);
  control::LaneCensus& lane = lanes[visit.route];
  asleep_ += change;
  lane.examined = lane.asleep += change;
  lane.on_timer += visit.seen_in == Blocking::sleep ? change : 0;
  declared_ += visit.seen_in == Blocking::declared ? change : 0;
}

void Lookout::settle(Duration now, std::size_t lane) {
  lanes[lane].blocked_time = blocked_time(now, lane);
  settled_at_[lane] = now;
}

std::span<const control::FutexWaiter> Lookout::futex_waiters(Duration now,
                                                             std::span<const Turnstile> turnstiles) {
  futex_waiters_.clear();
  for (std::size_t index = 0; index < turnstiles.size(); ++index) {
    if (!turnstiles[index].is_mutex) continue;  // Its waiters each have an address of their own.
    for (const Visit* visit : turnstiles[index].line()) {
      if (visit->seen_in) futex_waiters_.push_back({index + 1, visit->route, now - visit->seen_since});
    }
  }
  return futex_waiters_;
}

}  // namespace poolwatch::simulator
