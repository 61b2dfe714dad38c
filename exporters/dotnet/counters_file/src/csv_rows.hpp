#pragma once

#include "row.hpp"
#include "text_input.hpp"

namespace poolwatch::counters_file {

/// Finds the columns by their names in the header, and skips what is above it. Throws std::runtime_error.
Envelope read_csv_rows(TextInput& input, const OnRow& on_row);

}  // namespace poolwatch::counters_file
