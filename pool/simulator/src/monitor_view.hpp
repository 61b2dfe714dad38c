#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "control/census.hpp"
#include "request.hpp"
#include "resource_queue.hpp"

namespace poolwatch::simulator {

/// What the monitor knows of blocked workers: a declared wait at once, any other on its next look.
class MonitorView {
 public:
  explicit MonitorView(std::size_t lane_count) : lanes(lane_count), settled_at_(lane_count) {}

  /// The request's worker has blocked, or woken.
  void note_change(Duration now, Request& request);
  void note_item_end(Duration now, Request& request);

  /// Fills in what the census says of workers that are or were asleep.
  void look(Duration now, control::Census& census);
  std::span<const control::FutexWaiter> futex_waiters(Duration now, std::span<const ResourceQueue> resources);

  int asleep() const { return asleep_; }
  Duration blocked_time(Duration now, std::size_t lane) const {
    return lanes[lane].blocked_time + lanes[lane].asleep * (now - settled_at_[lane]);
  }
  /// Brings the lane's `blocked_time` up to date.
  void settle(Duration now, std::size_t lane);

  std::vector<control::LaneCensus> lanes;

 private:
  void see(Duration now, Request& request);
  void count(Duration now, const Request& request, int change);

  std::vector<Duration> settled_at_;
  std::vector<Request*> changed_;
  std::vector<control::FutexWaiter> futex_waiters_;
  int asleep_ = 0;
  int declared_ = 0;
  int woken_ = 0;
  int newly_asleep_ = 0;
};

}  // namespace poolwatch::simulator
