#pragma once

#include "poolwatch/server.hpp"

namespace poolwatch::program {

/// The built-in routes under /work, one for each way in which a handler can spend time.
void add_work_routes(Server& server);

}  // namespace poolwatch::program
