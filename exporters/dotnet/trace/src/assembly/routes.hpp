#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/assembly.hpp"

/// Each function throws FormatError.
namespace poolwatch::dotnet::trace {

inline constexpr std::size_t most_routes = 10'000;

std::string join_routes(std::string_view prefix, std::string_view route);

/// "GET" from "Get". Empty if the word is no method of HTTP.
std::string http_method_named(std::string_view word);

void add_mvc_routes(const Metadata& metadata, std::vector<RouteHandler>& routes);
void add_minimal_routes(const PeImage& image, const Metadata& metadata, std::vector<RouteHandler>& routes);

}  // namespace poolwatch::dotnet::trace
