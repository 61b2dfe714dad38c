#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "stacks/kernel.hpp"

/// Questions about descriptors that other threads own. None changes a descriptor or takes from it.
namespace poolwatch::native {

/// What is behind a descriptor.
struct WaitTarget {
  WaitKind kind = WaitKind::other;
  std::string name{};                    ///< A file's path, or "pipe".
  std::string peer{};                    ///< "HOST:PORT", or the path of a Unix socket.
  std::optional<Duration> silent_for{};  ///< Since TCP last carried data either way, to within a timer tick.
};

WaitTarget target_of(int descriptor);

/// The descriptor in a set that the thread really waits for. Libraries poll a pipe or a pair of sockets
/// beside it, only to be woken. Of several with different peers or names, only the kind is given.
WaitTarget main_target_of(const std::vector<int>& descriptors);

// The descriptors that a call waits on, from its arguments.
std::vector<int> descriptors_of_poll(const SystemCall& call);
std::vector<int> descriptors_of_select(const SystemCall& call);
std::vector<int> descriptors_of_epoll(const SystemCall& call);

}  // namespace poolwatch::native
