#pragma once

#include <string>

#include "live/process.hpp"

namespace poolwatch::dotnet::live {

/// The version that the service declares: in OpenTelemetry's variable, in Datadog's, or in its entry
/// assembly. Empty if none has one that looks like a version. It may hang, as the process's mounts may.
std::string read_service_version(const Process& process);

}  // namespace poolwatch::dotnet::live
