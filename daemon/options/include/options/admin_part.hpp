#pragma once

#include "poolwatch/admin_options.hpp"
#include "poolwatch/server_options.hpp"

namespace poolwatch::serving {

/// The part of a server's options that is its admin port's.
AdminOptions admin_options(const ServerOptions& options);

}  // namespace poolwatch::serving
