#pragma once

#include <optional>
#include <string>

#include "nettrace.hpp"
#include "trace/events.hpp"

/// The two ways in which managed code publishes figures: meters, and the older EventCounters.
namespace poolwatch::dotnet::trace {

/// The instruments that decode_meter() knows, as the argument `Metrics` lists them.
std::string instrument_list(bool has_pool, bool has_requests);

std::optional<Happening> decode_meter(const Record& record);
std::optional<Happening> decode_event_counter(const Record& record);

}  // namespace poolwatch::dotnet::trace
