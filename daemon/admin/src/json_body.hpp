#pragma once

#include <boost/json/value.hpp>
#include <string_view>

#include "http/message.hpp"

/// The body of a request that changes something. Both functions throw HttpError.
namespace poolwatch::serving {

boost::json::object parse_body(const Message& request);
/// `name` is what a refusal calls the value.
int whole_number(const boost::json::value& value, std::string_view name, int least, int most);

}  // namespace poolwatch::serving
