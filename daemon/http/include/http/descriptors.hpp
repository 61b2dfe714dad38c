#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

namespace poolwatch::serving {

/// Raises the process's soft limit on descriptors to the hard one, and returns it.
int raise_descriptor_limit();

/// Descriptors that are held only so that the admin port can have them when the process has no others.
/// Any thread may use it.
class DescriptorReserve {
 public:
  DescriptorReserve() { refill(); }
  DescriptorReserve(const DescriptorReserve&) = delete;
  DescriptorReserve& operator=(const DescriptorReserve&) = delete;
  ~DescriptorReserve() { release(); }

  /// False if there are too few descriptors to fill it.
  bool refill();
  /// False if it was empty.
  bool release();

 private:
  static constexpr std::size_t size = 8;

  std::mutex mutex_;
  std::vector<int> held_;
};

}  // namespace poolwatch::serving
