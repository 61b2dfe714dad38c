#pragma once

#include "config/config.hpp"

namespace poolwatch::program {

/// Runs the daemon until a signal stops it, and returns the exit code. SIGHUP loads `sources` again.
int serve(const config::Sources& sources);

/// Reads the certificates, the users and the token that the settings name. Throws std::invalid_argument.
void check_files(const config::Config& loaded);

/// The config with this machine's numbers in place of each "auto".
config::Config with_automatic_limits(config::Config loaded);

}  // namespace poolwatch::program
