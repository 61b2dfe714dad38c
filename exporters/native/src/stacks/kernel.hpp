#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "model/time.hpp"

/// What the kernel tells about the threads of this process. Nothing here stops, signals or traces one.
namespace poolwatch::native {

using MemoryAddress = std::uint64_t;

/// Where a thread sleeps.
struct SystemCall {
  long number = -1;  ///< -1 outside any call, as in a page fault.
  std::array<std::uint64_t, 6> arguments{};
  MemoryAddress stack_pointer = 0;
  MemoryAddress program_counter = 0;
};

/// Nothing if the thread runs or has ended. Throws std::runtime_error if the kernel will not say.
std::optional<SystemCall> system_call_of(pid_t thread);

/// To the nanosecond, so an equal reading proves that the thread has not run. Nothing if it has ended.
std::optional<Duration> cpu_time_of(pid_t thread);

/// False for a bad address, which is never a fault.
bool read_memory(MemoryAddress from, std::span<std::byte> into);

template <class Value>
std::optional<Value> read_value(MemoryAddress from) {
  Value value{};
  if (!read_memory(from, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
  return value;
}

}  // namespace poolwatch::native
