#pragma once

#include <string>
#include <string_view>

#include "config/service.hpp"
#include "file.hpp"

namespace poolwatch::config {

/// From the table's `key`, which is a duration or `{ median = "20ms", p99 = "400ms" }`. Throws Error.
StepTime read_step_time(const Table& table, std::string_view key);

std::string write_step_time(const StepTime& time);

}  // namespace poolwatch::config
