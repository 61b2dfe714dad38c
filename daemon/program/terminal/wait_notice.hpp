#pragma once

#include <string>
#include <thread>

namespace poolwatch::terminal {

/// While it lives, it counts the seconds on standard error, if that is a terminal. It erases itself, and a
/// short wait shows nothing.
class WaitNotice {
 public:
  explicit WaitNotice(const std::string& activity);

 private:
  std::jthread writer_;
};

}  // namespace poolwatch::terminal
