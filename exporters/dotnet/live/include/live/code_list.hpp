#pragma once

#include <cstdint>
#include <optional>

#include "live/process.hpp"
#include "trace/code_map.hpp"
#include "trace/symbols.hpp"

/// What it takes to name the addresses of a running process.
namespace poolwatch::dotnet::live {

/// Its assemblies and their PDBs. They can still be read once it has ended.
trace::ModuleFiles module_files(const Process& process);

/// How many methods it has compiled. This takes a tick of its counters, and gives nothing if none comes.
/// Throws AttachError or FormatError.
std::optional<std::int64_t> count_jitted_methods(const Process& process, int major_version);

/// The most compiled methods that list_code() may be asked for. `has_another_way` is whether names can be
/// read from its memory instead.
std::int64_t most_methods_to_list(int major_version, bool has_another_way);

/// Has the runtime list all of its code, in a rundown. Throws AttachError or FormatError.
trace::CodeMap list_code(const Process& process);

}  // namespace poolwatch::dotnet::live
