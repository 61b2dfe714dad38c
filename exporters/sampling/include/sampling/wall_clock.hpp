#pragma once

#include <chrono>
#include <functional>

#include "model/time.hpp"

namespace poolwatch::sampling {

/// Unix time that never jumps by itself: a step of the system's clock is taken over only by follow_step().
/// It is not thread-safe.
class WallClock {
 public:
  struct Readings {
    Duration since_boot{};  ///< Never set, and runs on while the machine is suspended.
    Time wall{};
  };
  using Read = std::function<Readings()>;
  static Readings read_system();

  explicit WallClock(Read read = read_system);

  Time now() const;
  /// Follows the system's clock if it has been set by a second or more, and returns by how much. Whole
  /// seconds, so that a history of one point a second stays on them.
  std::chrono::seconds follow_step();

 private:
  Read read_;
  Time boot_;
};

}  // namespace poolwatch::sampling
