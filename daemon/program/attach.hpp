#pragma once

#include "config/config.hpp"

namespace poolwatch::program {

/// Serves the admin port for .NET processes until a signal stops it, and returns the exit code. SIGHUP loads
/// `sources` again.
int attach(const config::Sources& sources);

}  // namespace poolwatch::program
