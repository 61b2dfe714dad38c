#pragma once

#include "live/process.hpp"

namespace poolwatch::dotnet::relief {

/// Throws live::AttachError if a setting that we can see fixes the minimum, so that no code may change it.
void require_changeable_minimum(const live::Process& process);

/// For a minimum that only the assembly has found to be fixed.
live::AttachError minimum_is_forced(const live::Process& process);

/// Has the process load our assembly, unless its owner has forbidden that. Only the assembly's own answer
/// proves that it works. Throws live::AttachError.
void load_assembly(const live::Process& process);

}  // namespace poolwatch::dotnet::relief
