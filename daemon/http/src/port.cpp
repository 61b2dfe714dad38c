#include "http/port.hpp"

namespace poolwatch::serving {

void Port::set_max_connections(int max) {
  const std::lock_guard lock(mutex_);
  max_connections_ = max;
}

bool Port::is_full() const {
  const std::lock_guard lock(mutex_);
  return counts_.open >= max_connections_;
}

void Port::set_tls(TlsContext context) {
  const std::lock_guard lock(mutex_);
  tls_.swap(context);
}

TlsContext Port::tls() const {
  const std::lock_guard lock(mutex_);
  return tls_;
}

Port::Admission Port::admit() {
  const std::lock_guard lock(mutex_);
  if (counts_.open < max_connections_) {
    ++counts_.accepted;
    ++counts_.open;
    return Admission::serve;
  }
  ++counts_.refused;
  if (counts_.refusing == max_refusing) return Admission::drop;
  ++counts_.refusing;
  return Admission::refuse;
}

void Port::release(Admission admission) {
  const std::lock_guard lock(mutex_);
  --(admission == Admission::serve ? counts_.open : counts_.refusing);
  if (is_deserted()) deserted_.notify_all();
}

void Port::count_timeout() {
  const std::lock_guard lock(mutex_);
  ++counts_.timed_out;
}

void Port::count_accept_failure() {
  const std::lock_guard lock(mutex_);
  ++counts_.accept_failures;
}

Port::Counts Port::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void Port::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  deserted_.notify_all();
}

bool Port::wait_until_deserted(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return deserted_.wait_until(lock, deadline, [this] { return is_deserted(); });
}

}  // namespace poolwatch::serving
