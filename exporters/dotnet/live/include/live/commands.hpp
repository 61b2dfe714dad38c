#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "live/process.hpp"
#include "proc/descriptor.hpp"
#include "trace/providers.hpp"

/// The commands of a runtime's diagnostics socket. Each has a time limit, and throws AttachError.
/// https://github.com/dotnet/diagnostics/blob/main/documentation/design-docs/ipc-protocol.md
namespace poolwatch::dotnet::live {

enum class Purpose : std::uint8_t {
  events,   ///< With no stacks, where the runtime can leave them out.
  stacks,   ///< Events with their stacks.
  rundown,  ///< When it is stopped, the runtime lists its modules and compiled methods.
  stacks_and_rundown,
};

struct StartedTracing {
  proc::Descriptor stream;
  std::uint64_t session_id = 0;
};

StartedTracing start_tracing(const Process& process, Purpose purpose,
                             const std::vector<trace::Provider>& providers);

/// Another thread must be reading the stream: the runtime answers nobody until it has written all of it.
/// `meanwhile` is called once the request has been sent, since the answer takes a tenth of a second.
void stop_tracing(const Process& process, std::uint64_t session_id,
                  const std::function<void()>& meanwhile = {});

/// Has the runtime load a profiler, and returns the HRESULT. `library` is a path as the process knows it, and
/// the profiler is given `client_data`, of less than 60 KB. Only relief may call this.
std::uint32_t attach_profiler(const Process& process, const std::filesystem::path& library,
                              std::string_view client_data);

/// The request that lets a runtime go on that waits at its start for a tool.
std::string resume_request();

/// Throws if the process is stopped. A command would wait in its socket, and be carried out when it wakes.
void require_awake(const Process& process);

}  // namespace poolwatch::dotnet::live
