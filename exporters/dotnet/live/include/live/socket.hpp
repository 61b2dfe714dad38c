#pragma once

#include <filesystem>
#include <string>

#include "live/process.hpp"
#include "proc/descriptor.hpp"

namespace poolwatch::dotnet::live {

/// Where the runtime of a process listens, if it does.
struct SocketPlace {
  std::filesystem::path folder{};  ///< As the process knows it.
  std::string name{};
};
SocketPlace socket_place(const Process& process);

/// The socket's file, if it is the process's own and we may connect to it. Otherwise `errno` says why not.
proc::Descriptor locate_socket(const Process& process);

/// Why the socket could not be reached, given the `errno` of the attempt.
AttachError explain_unreachable(const Process& process, int error);

}  // namespace poolwatch::dotnet::live
