#pragma once

#include "config/config.hpp"

namespace poolwatch::program {

/// Runs the daemon until a signal stops it, and returns the exit code. SIGHUP loads `sources` again.
int serve(const config::Sources& sources);

}  // namespace poolwatch::program
