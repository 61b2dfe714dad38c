#pragma once

#include <chrono>

namespace poolwatch::dotnet::live {

inline constexpr std::chrono::seconds longest_unread{3};

/// Has a process of its own shut this socket down once data has lain unread in it for `longest_unread`.
///
/// A runtime cannot exit while a session's socket is full, and pauses every millisecond while it samples
/// stacks. If we are stopped (Ctrl-Z, SIGSTOP, a debugger) none of our threads can end the session, so
/// another process must. It holds a copy of the socket: so end a session with shutdown(), not only with
/// close(). It ends with us.
void guard_socket(int socket);

}  // namespace poolwatch::dotnet::live
