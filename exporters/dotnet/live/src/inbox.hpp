#pragma once

#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "live/session.hpp"
#include "trace/time_order.hpp"

namespace poolwatch::dotnet::live {

/// Where the events of one process's sessions wait for the analysis. Any thread may use it.
class Inbox {
 public:
  static constexpr std::size_t most_events = 20'000;

  /// `stream` says what is missing if events are lost, in the runtime or here.
  void add(trace::Event event, trace::Stream stream) {
    if (event.as<trace::OrderMark>() != nullptr) return;
    if (event.as<trace::EventsLost>() != nullptr) event.what = trace::EventsLost{stream};
    const std::scoped_lock lock(mutex_);
    // The counters send little, and so get room that a flood of the runtime's events cannot take.
    const std::size_t room = stream == trace::Stream::counters ? most_events : most_events / 2;
    if (events_.size() < room) return events_.add(std::move(event));
    overflowed_.insert(stream);
  }
  void add(trace::Happening what) { add({.time = now(), .what = std::move(what)}, trace::Stream::counters); }

  /// All that have come, in order of time.
  std::vector<trace::Event> take() {
    const std::scoped_lock lock(mutex_);
    for (const trace::Stream stream : std::exchange(overflowed_, {}))
      events_.add({now(), 0, trace::EventsLost{stream}});
    return events_.take_until(trace::Instant::max());
  }

 private:
  std::mutex mutex_;
  trace::TimeOrder events_;
  std::set<trace::Stream> overflowed_;
};

}  // namespace poolwatch::dotnet::live
