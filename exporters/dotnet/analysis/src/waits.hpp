#pragma once

#include <optional>
#include <span>

#include "model/stacks.hpp"
#include "trace/frame.hpp"

namespace poolwatch::dotnet::analysis {

/// What the innermost frames of a stack say of a wait.
struct FrameWait {
  std::optional<WaitKind> kind{};
  std::optional<WaitDetail> detail{};
  bool is_parked = false;         ///< The thread is in a call that does nothing but wait.
  bool takes_from_queue = false;  ///< It waits for the next item of a collection that others fill.
};

/// The frames are innermost first.
FrameWait find_wait(std::span<const trace::Frame> frames);

}  // namespace poolwatch::dotnet::analysis
