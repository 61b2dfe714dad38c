#include "os/wait_cause.hpp"

#include <sys/syscall.h>

#include <charconv>

namespace poolwatch::os {

WaitCause WaitCause::parse(std::string_view system_call) {
  // "202 0x55d0c0a4e060 0x80 ...": the call's number, then its arguments.
  const char* const end = system_call.data() + system_call.size();
  long number = -1;
  const char* const rest = std::from_chars(system_call.data(), end, number).ptr;
  if (number == SYS_nanosleep || number == SYS_clock_nanosleep) return {Kind::timer};

  constexpr std::string_view prefix = " 0x";
  if (number != SYS_futex || !std::string_view(rest, end).starts_with(prefix)) return {};
  std::uintptr_t address = 0;
  std::from_chars(rest + prefix.size(), end, address, 16);
  return address == 0 ? WaitCause() : WaitCause{Kind::futex, address};
}

}  // namespace poolwatch::os
