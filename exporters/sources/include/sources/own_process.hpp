#pragma once

#include "diagnosis/process_stats.hpp"

namespace poolwatch::exporters {

/// Of this process. One system call.
CpuTimes read_cpu_times();
/// Of this process. It opens files in /proc, and leaves out their figures when descriptors have run out.
ProcessStats read_process_stats();

}  // namespace poolwatch::exporters
