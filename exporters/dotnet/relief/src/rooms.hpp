#pragma once

#include "live/process.hpp"
#include "relief/policy.hpp"

namespace poolwatch::dotnet::relief {

/// The room under each limit that a new thread counts against, as it is now.
Rooms read_rooms(const live::Process& process);

}  // namespace poolwatch::dotnet::relief
