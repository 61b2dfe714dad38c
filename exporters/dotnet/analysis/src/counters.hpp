#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// The pool's three counters, of one moment.
struct Tick {
  trace::Instant time{};
  int threads = 0;
  std::int64_t queued = 0;
  std::uint64_t completed = 0;
};

/// The runtime's counters, whichever way it sends them. Totals count from their first reading.
class Counters {
 public:
  /// Returns a tick if this reading completes one.
  std::optional<Tick> add(trace::Instant time, const trace::CounterRead& read);
  /// Some readings were lost. Returns whether that spoils the totals, which then begin again.
  bool lose_readings();

  /// The latest reading, or for a total its growth.
  std::optional<double> value(trace::Counter counter) const;
  /// Whether a collection of an old generation also counts as one of each younger.
  bool counts_younger_collections() const { return is_sent_as_increases_; }

 private:
  struct Figure {
    double value = 0;
    double first = 0;  ///< Of a total that is sent whole.
    bool is_in_tick = false;
  };

  std::map<trace::Counter, Figure> figures_;
  bool is_sent_as_increases_ = false;
};

}  // namespace poolwatch::dotnet::analysis
