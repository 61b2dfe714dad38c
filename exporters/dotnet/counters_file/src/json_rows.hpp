#pragma once

#include "row.hpp"
#include "text_input.hpp"

namespace poolwatch::counters_file {

/// Reads `{"TargetProcess": ..., "Events": [{...}, ...]}`, also if its end is missing. Throws
/// std::runtime_error.
Envelope read_json_rows(TextInput& input, const OnRow& on_row);

}  // namespace poolwatch::counters_file
