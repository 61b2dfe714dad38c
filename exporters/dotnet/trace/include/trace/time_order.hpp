#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

#include "trace/events.hpp"

namespace poolwatch::dotnet::trace {

/// Holds events until no older one can come, and gives them out in order of time.
class TimeOrder {
 public:
  void add(Event event) { held_.push_back(std::move(event)); }
  std::size_t size() const { return held_.size(); }

  /// Those of that time and before. Events of the same time keep the order in which they were added.
  std::vector<Event> take_until(Instant time) {
    std::ranges::stable_sort(held_, {}, &Event::time);
    const auto later = std::ranges::upper_bound(held_, time, {}, &Event::time);
    std::vector<Event> taken(std::make_move_iterator(held_.begin()), std::make_move_iterator(later));
    held_.erase(held_.begin(), later);
    return taken;
  }

 private:
  std::vector<Event> held_;
};

}  // namespace poolwatch::dotnet::trace
