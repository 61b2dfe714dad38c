#pragma once

#include <cstdint>
#include <queue>
#include <vector>

#include "simulator/scenario.hpp"

namespace poolwatch::simulator {

inline constexpr Duration never = Duration::max();

/// Things that are due, the earliest first; of equals, the first added.
template <class T>
class EventQueue {
 public:
  void add(Duration due, T thing) { entries_.push({due, added_++, thing}); }
  Duration next_due() const { return entries_.empty() ? never : entries_.top().due; }
  int size() const { return static_cast<int>(entries_.size()); }

  T take() {
    const T thing = entries_.top().thing;
    entries_.pop();
    return thing;
  }

 private:
  struct Entry {
    Duration due;
    std::uint64_t serial;
    T thing;

    bool operator<(const Entry& other) const {
      return due != other.due ? due > other.due : serial > other.serial;
    }
  };

  std::priority_queue<Entry> entries_;
  std::uint64_t added_ = 0;
};

}  // namespace poolwatch::simulator
