#pragma once

#include <boost/json/value.hpp>
#include <cstdint>

#include "model/stacks.hpp"
#include "model/time.hpp"

namespace poolwatch::formats {

/// Clamped to the times that can be subtracted from each other.
Time time_from_ms(std::int64_t unix_ms);

/// Reads back what stacks_body() writes. Throws on a value of another form.
Stacks read_stacks(const boost::json::value& stacks);

}  // namespace poolwatch::formats
