#pragma once

#include "live/process.hpp"

namespace poolwatch::dotnet::live {

/// A cheap test that rules out most processes: a runtime has threads of its own.
bool has_several_threads(int pid);
/// Anybody may read the names of threads, so this also sees other users' runtimes, and those with no socket.
bool has_runtime_thread(int pid);
bool has_runtime(const Process& process);

}  // namespace poolwatch::dotnet::live
