#pragma once

#include <optional>

#include "nettrace.hpp"

namespace poolwatch::dotnet::trace {

/// The one event of the relief assembly, whose fields are the parameters of its Channel.Report.
std::optional<Happening> decode_relief(const Record& record);

}  // namespace poolwatch::dotnet::trace
