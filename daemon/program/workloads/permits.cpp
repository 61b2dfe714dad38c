#include "workloads/permits.hpp"

#include <utility>

namespace poolwatch::program {

Permits::Claim::Claim(Permits& permits, std::function<void()> on_granted)
    : permits_(permits), on_granted_(std::move(on_granted)), ticket_(request_for_step(permits.resource_)) {
  const std::lock_guard lock(permits_.mutex_);
  if (permits_.free_ > 0) {
    --permits_.free_;
    grant();
  } else {
    place_ = permits_.waiting_.insert(permits_.waiting_.end(), this);
  }
}

Permits::Claim::~Claim() {
  const std::lock_guard lock(permits_.mutex_);
  ticket_ = {};  // First, so that the books never show more holders than there are permits.
  if (!is_granted_) {
    permits_.waiting_.erase(place_);
  } else if (permits_.waiting_.empty()) {
    ++permits_.free_;
  } else {
    permits_.waiting_.front()->grant();
    permits_.waiting_.pop_front();
  }
}

void Permits::Claim::grant() {
  is_granted_ = true;
  ticket_.acquired();
  on_granted_();
}

}  // namespace poolwatch::program
