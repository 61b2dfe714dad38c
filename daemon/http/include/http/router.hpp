#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/route_patterns.hpp"
#include "poolwatch/response.hpp"

namespace poolwatch::serving {

/// Finds the route for a method and a path. Routes are numbered from 0, in the order in which they were
/// added. Where several patterns fit, their first differing segment decides: a literal wins over
/// `{name}`, and that over `{name...}`.
class Router {
 public:
  using Parameters = std::map<std::string, std::string, std::less<>>;

  /// Throws std::invalid_argument for a malformed method or pattern, or one that is taken.
  void add(std::string_view method, std::string_view pattern);

  /// `path` is percent-encoded. HEAD falls back on a pattern's GET.
  std::optional<std::size_t> find(std::string_view method, std::string_view path) const;

  /// For a path that find() gave no route: 405 with the methods that have one, or 404.
  Response refusal(std::string_view path) const;

  /// The decoded segments of a path that fits the pattern, by name.
  static Parameters parameters(std::string_view pattern, std::string_view path);

 private:
  using Table = std::map<std::string, std::size_t, std::less<>>;

  /// One segment of some patterns.
  struct Node {
    Table literals;  ///< Children, as indexes into `nodes_`.
    std::optional<std::size_t> parameter;
    std::optional<std::size_t> catch_all;
    Table routes;  ///< Those that end here, by method.
  };

  std::size_t child_for(std::size_t parent, std::string_view segment);
  /// Shows `accept` the routes of each pattern that fits, best first, until it returns true.
  template <class Accept>
  bool search(const Node& node, std::string_view path, const Accept& accept) const;

  RoutePatterns patterns_;
  std::vector<Node> nodes_{1};
  std::size_t route_count_ = 0;
};

}  // namespace poolwatch::serving
