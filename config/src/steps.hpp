#pragma once

#include "config/service.hpp"
#include "file.hpp"

namespace poolwatch::config {

/// From a table such as `{ lock = "ledger", hold = "5ms" }`. `service` has the names that it may use.
/// Throws Error.
Step read_step(const Table& table, const Service& service);

}  // namespace poolwatch::config
