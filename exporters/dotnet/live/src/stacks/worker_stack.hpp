#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dotnet/process.hpp"
#include "model/stacks.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet {

/// What the kernel saw of a thread before and after its stack was taken.
enum class Rest : std::uint8_t {
  none,      ///< It was runnable, or used CPU in between.
  on_futex,  ///< As locks do.
  elsewhere,
};

/// What the frames of one thread say about it.
struct WorkerStack {
  WorkerStack(std::vector<Frame> innermost_first, Rest rest);

  std::vector<Frame> frames;
  bool is_of_pool = false;  ///< False also where the stack is cut off before its root.
  bool is_idle = false;
  std::optional<Site> site;
  std::optional<WaitKind> wait;

  /// The generated method that a request's handler was inlined into, if it has left no frame of its own.
  std::string inlined_handler;
  /// Whether the thread has run its request without a break since the server took it up.
  bool began_request = false;
};

}  // namespace poolwatch::dotnet
