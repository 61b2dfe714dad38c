#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "http/message.hpp"
#include "poolwatch/response.hpp"
#include "sampling/watchlist.hpp"

/// What the routes under /api share. They refuse a request by throwing HttpError.
namespace poolwatch::serving {

Response json_response(std::string body);
/// With the body {"error": message}.
Response json_error(int status, std::string_view message);

/// The source that `?source=` names, or else the first.
std::shared_ptr<sampling::Sampler> chosen_source(const Message& request, sampling::Watchlist& sources);

/// A parameter that is a Unix time in milliseconds.
std::optional<std::int64_t> time_parameter(const Message& request, std::string_view name);

}  // namespace poolwatch::serving
