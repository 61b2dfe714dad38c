#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "poolwatch/http.hpp"

/// Parameters of the built-in routes. One that is bad, or missing with no fallback, throws HttpError 400.
namespace poolwatch::program {

/// For int and double.
template <class Number>
Number query_number(const Request& request, std::string_view name, Number min, Number max,
                    std::optional<Number> fallback);

/// `ms`, from 0 to 60000.
std::chrono::nanoseconds query_ms(const Request& request, std::optional<double> fallback = {});

}  // namespace poolwatch::program
