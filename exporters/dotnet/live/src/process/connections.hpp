#pragma once

#include <optional>

#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// The TCP connections of a process. Nothing if we may not list its descriptors.
std::optional<trace::SocketsRead> read_connections(int pid);

}  // namespace poolwatch::dotnet::live
