#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The syntax of a route, such as "GET /items/{id}/{rest...}".
namespace poolwatch::serving {

/// Takes "/a" from the front of "/a/b", and returns "a".
std::string_view take_segment(std::string_view& path);
bool is_catch_all(std::string_view segment);
/// "id" for "{id}" and "{id...}"; empty for a literal segment.
std::string_view parameter_name(std::string_view segment);

/// Checks that routes are well formed, and that no two have the same paths.
class RoutePatterns {
 public:
  /// Throws std::invalid_argument, naming the route and its fault.
  void add(std::string_view method, std::string_view pattern);

 private:
  std::set<std::vector<std::string>> shapes_;
};

}  // namespace poolwatch::serving
