#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "memory/process_memory.hpp"
#include "trace/code.hpp"

namespace poolwatch::dotnet::memory {

struct FoundCode {
  std::vector<trace::Method> methods{};  ///< Each once, by their start.
  std::vector<trace::Module> modules{};  ///< Of those methods.
};

/// Finds the methods at a few addresses, where a rundown would list all and hold the JIT's lock meanwhile.
/// Names come from the DLLs as the process has mapped them, so no file is opened, and one that was replaced
/// on disk does no harm. It keeps nothing between calls, and may be used from any thread.
///
/// It differs from a rundown in these ways:
///   - A generic type has no arguments: "List`1", not "List`1[System.Int32]".
///   - A module's id is the address of its image, and the same in each call.
///   - A dynamic method has module 0, for which there is no Module.
///   - Precompiled code whose method cannot be told has an empty name and token 0.
///   - It finds no method of an assembly that has no file of its own: one that was emitted, loaded from bytes
///     or bundled into a single file; nor precompiled code in a composite image.
class CodeReader {
 public:
  /// After this, a call returns what it has. 200 addresses need a small part of it.
  static constexpr std::chrono::seconds longest_call{2};

  CodeReader(int pid, int major_version);

  /// If not, for want of rights or of a known layout, `read` finds nothing.
  bool can_read() const { return knows_layout(major_version_) && memory_.is_open(); }

  /// Takes return addresses, in any order.
  FoundCode read(std::span<const std::uint64_t> addresses) const;

 private:
  int pid_;
  int major_version_;
  ProcessMemory memory_;
};

}  // namespace poolwatch::dotnet::memory
