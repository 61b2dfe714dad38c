#pragma once

#include <deque>

#include "simulator/simulator.hpp"
#include "visit.hpp"

namespace poolwatch::simulator {

/// The state of one Bottleneck.
class Turnstile {
 public:
  explicit Turnstile(const Bottleneck& model) : capacity(model.capacity), is_mutex(model.is_mutex) {}

  /// If there is no place, the visit joins the line.
  bool try_enter(Duration now, Visit& visit) {
    if (holders_ >= capacity) {
      line_.push_back(&visit);
      return false;
    }
    count_holders(now, +1);
    return true;
  }

  void leave(Duration now) { count_holders(now, -1); }

  /// False if the visit was not in the line.
  bool leave_line(const Visit& visit) { return std::erase(line_, &visit) != 0; }

  /// Takes the first out of the line, if there is a place for it to try for.
  Visit* call_next() {
    if (line_.empty() || holders_ >= capacity) return nullptr;
    Visit* first = line_.front();
    line_.pop_front();
    return first;
  }

  const std::deque<Visit*>& line() const { return line_; }
  ResourceSnapshot snapshot(Duration now) const {
    return {holders_, static_cast<int>(line_.size()), held_ + holders_ * (now - counted_at_)};
  }

  int capacity;
  bool is_mutex;

 private:
  void count_holders(Duration now, int change) {
    held_ += holders_ * (now - counted_at_);
    counted_at_ = now;
    holders_ += change;
  }

  std::deque<Visit*> line_;
  int holders_ = 0;
  Duration held_{};
  Duration counted_at_{};
};

}  // namespace poolwatch::simulator
