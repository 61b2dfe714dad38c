#pragma once

#include <filesystem>
#include <string>

#include "dotnet/process.hpp"

namespace poolwatch::dotnet {

/// Where the runtime of a process listens, if it does.
struct SocketPlace {
  std::filesystem::path folder{};  ///< As the process knows it.
  std::string name{};
};
SocketPlace socket_place(const Process& process);

/// A cheap test that rules out most processes: a runtime has threads of its own.
bool has_several_threads(int pid);
/// It also sees the runtimes of other users, and those with no socket.
bool has_runtime(const Process& process);

/// Why the socket could not be reached, given the `errno` of the attempt.
AttachError explain_unreachable(const Process& process, int error);

/// The assembly that the process was started with, as it knows the path.
std::filesystem::path entry_assembly(const Process& process);

}  // namespace poolwatch::dotnet
