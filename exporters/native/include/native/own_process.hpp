#pragma once

#include "model/process_stats.hpp"

namespace poolwatch::native {

/// Of this process. One system call.
CpuTimes read_cpu_times();
/// Of this process. It opens files in /proc, and leaves out their figures when descriptors have run out.
ProcessStats read_process_stats();

}  // namespace poolwatch::native
