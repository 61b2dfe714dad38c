#pragma once

#include <optional>
#include <string_view>

namespace poolwatch::counters_file {

struct WrittenNumber {
  double value = 0;
  /// It is written as 1,234 or 1.234. `value` takes that as a fraction, but a whole number would be 1234.
  bool may_be_thousands = false;
};

/// With a decimal point or comma, and with or without separators of thousands. Nothing unless it is finite.
std::optional<WrittenNumber> parse_number(std::string_view written);

}  // namespace poolwatch::counters_file
