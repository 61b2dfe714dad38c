#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "model/changes.hpp"
#include "model/episode.hpp"
#include "model/source_info.hpp"

/// Reads back what json_values.hpp writes. Each function throws on a value of another form.
namespace poolwatch::formats {

Time time_from_ms(std::int64_t unix_ms);

Verdict read_verdict(std::string_view name);
SourceKind read_source_kind(std::string_view name);

/// From an object with "groups" and "deadlocks".
Stacks read_stacks(const boost::json::value& stacks);
std::vector<StackGroup> read_groups(const boost::json::value& groups);

}  // namespace poolwatch::formats
