#include "http/route_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

constexpr std::string_view catch_all_end = "...}";

/// What is wrong with a segment of a pattern, or null. Other routers' forms would silently be literals here.
const char* segment_fault(std::string_view segment, bool is_last) {
  const std::string_view name = parameter_name(segment);
  if ((name.empty() ? segment : name).find_first_of("{}") != std::string_view::npos) {
    return "a parameter must be a whole segment with a name, as in /items/{id}";
  }
  if (segment.find('*') != std::string_view::npos) {
    return "write {name} for one segment, {name...} for the rest of the path, or %2A for a star itself";
  }
  if (segment.starts_with(':') || segment.starts_with('<')) {
    return "write a parameter as {name}, as in /users/{id}";
  }
  if (name.find_first_of(":=") != std::string_view::npos ||
      segment.find_first_of("[\\") != std::string_view::npos) {
    return "a pattern has no types and no regular expressions: write {name}, and check it in the handler";
  }
  return is_catch_all(segment) && !is_last ? "{name...} must be the last segment" : nullptr;
}

/// What is wrong with a route, or null.
const char* route_fault(std::string_view method, std::string_view pattern) {
  if (!is_token(method) ||
      std::ranges::any_of(method, [](char c) { return c == '*' || (c >= 'a' && c <= 'z'); })) {
    return "the method must be one word in capitals, such as GET";
  }
  if (!pattern.starts_with('/')) return "the path must begin with /";
  if (pattern.find_first_of("?#") != std::string_view::npos)
    return "the path cannot hold a query or a fragment";

  std::set<std::string_view> names;
  while (!pattern.empty()) {
    const std::string_view segment = take_segment(pattern);
    if (const char* fault = segment_fault(segment, pattern.empty())) return fault;
    const std::string_view name = parameter_name(segment);
    if (!name.empty() && !names.insert(name).second) return "two parameters have the same name";
  }
  return nullptr;
}

/// Equal for routes that differ only in the names of their parameters, or in percent-encoding.
std::vector<std::string> shape_of(std::string_view method, std::string_view pattern) {
  std::vector<std::string> shape{std::string(method)};
  while (!pattern.empty()) {
    const std::string_view segment = take_segment(pattern);
    if (parameter_name(segment).empty()) {
      shape.push_back('/' + decode_path(segment));
    } else {
      shape.emplace_back(is_catch_all(segment) ? "{...}" : "{}");
    }
  }
  return shape;
}

}  // namespace

std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(1 + segment.size());
  return segment;
}

bool is_catch_all(std::string_view segment) {
  return segment.starts_with('{') && segment.ends_with(catch_all_end);
}

std::string_view parameter_name(std::string_view segment) {
  if (!segment.starts_with('{') || !segment.ends_with('}')) return "";
  segment.remove_suffix(is_catch_all(segment) ? catch_all_end.size() : 1);
  return segment.substr(1);
}

void RoutePatterns::add(std::string_view method, std::string_view pattern) {
  const auto refuse = [&](std::string_view why) {
    throw std::invalid_argument(fmt::format("route \"{} {}\": {}", method, pattern, why));
  };
  if (const char* fault = route_fault(method, pattern)) refuse(fault);
  if (!shapes_.insert(shape_of(method, pattern)).second) refuse("another route has the same paths");
}

}  // namespace poolwatch::serving
