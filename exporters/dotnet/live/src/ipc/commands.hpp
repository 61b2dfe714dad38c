#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dotnet/process.hpp"
#include "proc/descriptor.hpp"

/// The commands of a runtime's diagnostics socket. Each has a time limit, and throws AttachError.
/// https://github.com/dotnet/diagnostics/blob/main/documentation/design-docs/ipc-protocol.md
namespace poolwatch::dotnet {

struct Provider {
  std::string_view name{};
  std::uint64_t keywords = 0;
  std::string arguments{};  ///< As "key=value;key=value", in ASCII.
};

enum class Purpose : std::uint8_t {
  events,   ///< With no stacks, where the runtime can leave them out.
  stacks,   ///< Events with their stacks.
  rundown,  ///< When it is stopped, the runtime lists its modules and compiled methods.
};

struct StartedTracing {
  Descriptor stream;
  std::uint64_t session_id = 0;
};

StartedTracing start_tracing(const Process& process, Purpose purpose, const std::vector<Provider>& providers);

/// Another thread must be reading the stream: the runtime answers nobody until it has written all of it.
void stop_tracing(const Process& process, std::uint64_t session_id);

/// Throws if the process is stopped. A command would wait in its socket, and be carried out when it wakes.
void require_awake(const Process& process);

}  // namespace poolwatch::dotnet
