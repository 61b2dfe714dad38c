#pragma once

#include <optional>

#include "analysis/thread_stack.hpp"
#include "check/findings.hpp"
#include "check/test_code.hpp"
#include "judging/stays.hpp"

namespace poolwatch::dotnet::check {

/// A call of the user's that may block, and what must be proven of a stay in it to say that it did.
struct BlockingCall {
  Finding finding{};  ///< With no count or time.
  Proof needs = Proof::lasted;
  /// A write to the console also waits whenever its reader lacks a processor, so only a `long_stay` counts.
  bool needs_long_stay = false;
  /// A wait begins by yielding the processor a few times, which on a busy machine may be all of it.
  bool is_yielding = false;
};

/// Nothing if the thread is in no such call, or if the wait is a matter of the runtime's or of a test's.
std::optional<BlockingCall> find_blocking_call(const analysis::ThreadStack& stack, Witness witness,
                                               const TestCode& tests);

/// Whether a thread that is sampled with this stack surely waits, and has not just lost its processor.
bool surely_waits(const analysis::ThreadStack& stack);

}  // namespace poolwatch::dotnet::check
