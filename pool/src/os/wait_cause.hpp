#pragma once

#include <cstdint>
#include <string_view>

namespace poolwatch::os {

/// What a thread sleeps in.
struct WaitCause {
  enum class Kind { timer, futex, other };

  Kind kind = Kind::other;
  std::uintptr_t address = 0;  ///< Of a futex.

  /// From the text of /proc/self/task/TID/syscall. What cannot be understood is `other`.
  static WaitCause parse(std::string_view system_call);
};

}  // namespace poolwatch::os
