#pragma once

namespace poolwatch::os {

/// Spins, for some tens of nanoseconds a round.
inline void relax(int rounds = 1) {
  for (int round = 0; round < rounds; ++round) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
}

/// Starts to take a cache line away from other cores.
inline void prefetch_for_writing(const void* address) {
#if defined(__x86_64__)
  // The built-in would only fetch a shared copy, unless the whole build named a processor.
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace poolwatch::os
