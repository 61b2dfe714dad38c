#pragma once

#include <deque>

#include "scheduler/basics.hpp"
#include "scheduler/lane_state.hpp"

namespace poolwatch::detail {

/// The age of a FIFO's oldest item, from its totals alone, so that no item needs a clock reading.
/// It errs low, by one tick or a few percent.
class QueueAge {
 public:
  void observe(Clock::time_point now, QueueTotals totals) {
    while (!marks_.empty() && marks_.front().joined <= totals.left) marks_.pop_front();
    if (totals.length() <= 0) return;
    // Marks thin out as the queue grows old, which keeps them few however long it is stuck.
    const bool is_due = marks_.empty() || (marks_.back().joined < totals.joined &&
                                           now - marks_.back().time >= (now - marks_.front().time) / 64);
    if (is_due) marks_.push_back({now, totals.joined});
  }

  Clock::duration age(Clock::time_point now, QueueTotals totals) const {
    for (const Mark& mark : marks_) {
      if (mark.joined > totals.left) return now - mark.time;
    }
    return {};
  }

 private:
  /// The queue's total of pushed items at that time.
  struct Mark {
    Clock::time_point time;
    std::uint64_t joined;
  };

  std::deque<Mark> marks_;
};

}  // namespace poolwatch::detail
