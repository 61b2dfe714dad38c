#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/thread_stack.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// One thread of one capture, by all the evidence.
struct SeenThread {
  trace::ThreadId id = 0;
  std::shared_ptr<const ThreadStack> stack{};
  bool is_worker = false;
  std::optional<WaitsFor> wait{};  ///< Absent while it runs or is idle.
  std::optional<trace::LockWait> lock{};
  bool is_owner_in_doubt = false;
  Duration unmoved_for{};
  Place place{};

  bool is_idle() const { return stack->frames.empty() || (stack->is_of_pool && !stack->is_in_item); }
  bool waits_for(WaitKind kind) const { return wait && wait->kind == kind; }
  Work work() const { return waits_for(WaitKind::lock) ? Work::awaited : stack->work; }
};

}  // namespace poolwatch::dotnet::analysis
