#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "event_queue.hpp"
#include "request.hpp"

namespace poolwatch::simulator {

/// The processors, shared equally by all that compute. Since all advance at one speed, one clock serves for
/// all: `progress_` is the CPU time that a request would have had if it had been computing from the start.
class Machine {
 public:
  Machine(int processors, std::size_t routes) : processors_(processors), accounts_(routes) {}

  void start(Request& request, Duration cpu_time) {
    settle(request.route, +1);
    computing_.add(progress_ + cpu_time, &request);
  }

  /// When the next computation ends, if nothing else happens first.
  Duration next_due(Duration now) const {
    if (computing_.size() == 0) return never;
    const Duration left = std::max(computing_.next_due() - progress_, Duration());
    return now + (computing_.size() <= processors_ ? left : std::chrono::ceil<Duration>(left * slowdown()));
  }

  void pass(Duration time) {
    used_ += time * std::min(computing_.size(), processors_);
    progress_ += computing_.size() <= processors_ ? time : std::chrono::round<Duration>(time / slowdown());
  }

  Request& take() {
    Request& request = *computing_.take();
    settle(request.route, -1);
    return request;
  }

  Duration used() const { return used_; }
  Duration used_by(std::size_t route) const {
    const Account& account = accounts_[route];
    return account.used + account.computing * (progress_ - account.settled_at);
  }

 private:
  struct Account {
    int computing = 0;
    Duration used{};
    Duration settled_at{};
  };

  double slowdown() const { return static_cast<double>(computing_.size()) / processors_; }
  void settle(std::size_t route, int change) {
    accounts_[route] = {accounts_[route].computing + change, used_by(route), progress_};
  }

  const int processors_;
  std::vector<Account> accounts_;
  EventQueue<Request*> computing_;
  Duration progress_{};
  Duration used_{};
};

}  // namespace poolwatch::simulator
