#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "trace/events.hpp"

namespace poolwatch::dotnet::trace {

/// Holds events until no older one can come, and gives them out in order of time.
class TimeOrder {
 public:
  void add(Event event) {
    const Instant time = event.time;
    held_.emplace_hint(held_.end(), time, std::move(event));
  }
  std::size_t size() const { return held_.size(); }

  /// Those of that time and before. Events of the same time keep the order in which they were added.
  std::vector<Event> take_until(Instant time) {
    std::vector<Event> taken;
    while (!held_.empty() && held_.begin()->first <= time)
      taken.push_back(std::move(held_.extract(held_.begin()).mapped()));
    return taken;
  }

 private:
  std::multimap<Instant, Event> held_;
};

}  // namespace poolwatch::dotnet::trace
