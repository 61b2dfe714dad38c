#pragma once

#include <boost/json/value.hpp>
#include <optional>

#include "live/process.hpp"
#include "proc/descriptor.hpp"
#include "trace/authors.hpp"
#include "trace/events.hpp"

/// What a runtime does not tell over its socket, read from where it read it itself.
namespace poolwatch::dotnet::live {

/// The `configProperties` of the runtimeconfig.json that the process started with. Nothing if the file has
/// changed since, or is inside a single-file build.
std::optional<boost::json::value> read_config_properties(const Process& process);

trace::SettingsRead read_pool_settings(const Process& process);

/// For reading. It is not open if the file has changed since the process started.
proc::Descriptor open_entry_assembly(const Process& process);

/// The program's deps.json. That of a test host is the tests' own.
std::filesystem::path deps_file(const Process& process);
/// By that file.
trace::Authors read_authors(const Process& process);

}  // namespace poolwatch::dotnet::live
