#include "http/descriptors.hpp"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace poolwatch::serving {

int raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur, std::numeric_limits<int>::max()));
}

bool DescriptorReserve::refill() {
  const std::lock_guard lock(mutex_);
  while (held_.size() < size) {
    const int descriptor = ::eventfd(0, EFD_CLOEXEC);
    if (descriptor < 0) return false;
    held_.push_back(descriptor);
  }
  return true;
}

bool DescriptorReserve::release() {
  const std::lock_guard lock(mutex_);
  for (const int descriptor : held_) ::close(descriptor);
  return !std::exchange(held_, {}).empty();
}

}  // namespace poolwatch::serving
