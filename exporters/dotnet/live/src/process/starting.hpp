#pragma once

#include "live/process.hpp"

namespace poolwatch::dotnet::live {

/// Returns once it is safe to ask the process for counters. Throws AttachError if that takes over 3 s.
///
/// A runtime can deadlock for good if counters are switched on while another thread first uses the array pool
/// or the thread pool, which programs do in their first moments: dotnet/runtime#119014 and #105682. So we
/// wait until its main thread has come to rest, or it has run for long enough to be past that.
void wait_until_started(const Process& process);

}  // namespace poolwatch::dotnet::live
