#pragma once

#include <deque>

#include "request.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::simulator {

/// The state of one Bottleneck.
class ResourceQueue {
 public:
  explicit ResourceQueue(const Bottleneck& model) : capacity(model.capacity), is_mutex(model.is_mutex) {}

  /// If there is no place, the request joins the waiters.
  bool try_enter(Duration now, Request& request) {
    if (holders_ >= capacity) {
      waiters_.push_back(&request);
      return false;
    }
    count_holders(now, +1);
    return true;
  }

  void leave(Duration now) { count_holders(now, -1); }

  /// False if the request was not waiting.
  bool remove_waiter(const Request& request) { return std::erase(waiters_, &request) != 0; }

  /// Removes the first waiter, if there is a free place that it could take.
  Request* take_next_waiter() {
    if (waiters_.empty() || holders_ >= capacity) return nullptr;
    Request* first = waiters_.front();
    waiters_.pop_front();
    return first;
  }

  const std::deque<Request*>& waiters() const { return waiters_; }
  ResourceSnapshot snapshot(Duration now) const {
    return {holders_, static_cast<int>(waiters_.size()), held_ + holders_ * (now - counted_at_)};
  }

  int capacity;
  bool is_mutex;

 private:
  void count_holders(Duration now, int change) {
    held_ += holders_ * (now - counted_at_);
    counted_at_ = now;
    holders_ += change;
  }

  std::deque<Request*> waiters_;
  int holders_ = 0;
  Duration held_{};
  Duration counted_at_{};
};

}  // namespace poolwatch::simulator
