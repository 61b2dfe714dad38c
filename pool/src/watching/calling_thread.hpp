#pragma once

#include <sys/types.h>

#include <utility>

#include "poolwatch/detail/workers.hpp"

namespace poolwatch::detail {

/// Its id, and its item as Workers::item_of() gives it. The item is empty outside every pool and probe.
std::pair<pid_t, CurrentItem> calling_thread();

}  // namespace poolwatch::detail
