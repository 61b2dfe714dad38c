#pragma once

#include <optional>
#include <string>

#include "model/stacks.hpp"
#include "trace/frame.hpp"

namespace poolwatch::dotnet::analysis {

/// What the frames of one thread say about it, with no other evidence.
struct ThreadStack {
  explicit ThreadStack(const trace::Frames& innermost_first);

  trace::Frames frames;     ///< Without those that the compiler and the runtime put in between.
  bool is_of_pool = false;  ///< False also where the stack is cut off before its root.
  bool is_in_item = false;  ///< A worker that is in none is idle.

  std::optional<Site> site;
  std::optional<Site> caller;  ///< The user's line that called the site's method.
  /// The generated method that a request's handler was inlined into, if it has left no frame of its own.
  std::string inlined_handler;
  std::string inlined_callee;  ///< The function that this handler has called. Empty if it is the innermost.
  /// Whether the thread has run its request without a break since the server took it up.
  bool began_request = false;
  Work work = Work::background;

  /// What the thread waits for, if it waits. The kind is absent where the frames do not tell.
  WaitsFor wait;
  /// Whether the frames alone show that it waits. Otherwise it does only if the kernel finds it asleep.
  bool is_parked = false;
};

/// The stack of the same thread once its item has ended.
trace::Frames outside_item(const trace::Frames& innermost_first);

}  // namespace poolwatch::dotnet::analysis
