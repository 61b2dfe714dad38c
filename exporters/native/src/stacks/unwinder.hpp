#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stacks/kernel.hpp"
#include "stacks/modules.hpp"
#include "stacks/stack_copy.hpp"

namespace poolwatch::native {

/// The calls under way in one thread.
struct Walk {
  struct Call {
    MemoryAddress returns_to = 0;
    std::uint64_t depth = 0;  ///< How far from the top of the stack that address is kept.
  };

  std::vector<Call> calls{};  ///< Innermost first.
  bool is_complete = false;   ///< It reached the function that began the thread.
};

/// Walks stacks of x86-64 by their unwind tables. On other processors a walk is empty.
class Unwinder {
 public:
  /// One unwinder for a session. Throws std::runtime_error.
  explicit Unwinder(const Modules& modules);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  Walk walk(StackCopy& stack);

 private:
  /// What libdw's callbacks work on.
  struct Attempt {
    StackCopy* stack = nullptr;
    std::optional<MemoryAddress> frame_pointer{};
    Walk walk{};
  };

  Walk attempt(StackCopy& stack, std::optional<MemoryAddress> frame_pointer);
  std::vector<MemoryAddress> likely_frame_pointers(StackCopy& stack, const Walk& so_far) const;
  bool may_lead_to(MemoryAddress target, const Symbol& function) const;
  bool leads_to(MemoryAddress target, const Symbol& function) const;
  bool follows_a_call(MemoryAddress address) const;
  bool begins_a_thread(MemoryAddress address) const;

  const Modules& modules_;
  Attempt attempt_;
};

}  // namespace poolwatch::native
