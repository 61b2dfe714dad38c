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
struct Channel {
  WaitKind kind = WaitKind::other;
  std::string name{};                    ///< A file's path, or "pipe".
  std::string peer{};                    ///< "HOST:PORT", or the path of a Unix socket.
  std::optional<Duration> silent_for{};  ///< Since TCP last carried data either way, to within a timer tick.
};

Channel channel_of(int descriptor);

/// The one that matters in a set. Libraries poll a pipe or a pair of sockets beside it, only to be woken.
/// Of several with different peers or names, only the kind is given.
Channel main_channel_of(const std::vector<int>& descriptors);

// The descriptors that a call waits on, from its arguments.
std::vector<int> descriptors_of_poll(const SystemCall& call);
std::vector<int> descriptors_of_select(const SystemCall& call);
std::vector<int> descriptors_of_epoll(const SystemCall& call);

}  // namespace poolwatch::native
