#include "http/router.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "http/response_writer.hpp"
#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

/// Takes "/a" from the front of "/a/b", and returns "a".
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(1 + segment.size());
  return segment;
}

/// "id" for "{id}"; empty for a literal segment.
std::string_view parameter_name(std::string_view segment) {
  return segment.starts_with('{') && segment.ends_with('}') ? segment.substr(1, segment.size() - 2) : "";
}

/// What is wrong with a route, or null.
const char* route_fault(std::string_view method, std::string_view pattern) {
  if (!is_token(method) || std::ranges::any_of(method, [](char c) { return c >= 'a' && c <= 'z'; })) {
    return "the method must be one word in capitals, such as GET";
  }
  if (!pattern.starts_with('/')) return "the path must begin with /";
  if (pattern.find_first_of("?#") != std::string_view::npos)
    return "the path cannot hold a query or a fragment";

  std::set<std::string_view> names;
  while (!pattern.empty()) {
    const std::string_view segment = take_segment(pattern);
    const std::string_view name = parameter_name(segment);
    if ((name.empty() ? segment : name).find_first_of("{}") != std::string_view::npos) {
      return "a parameter must be a whole segment with a name, as in /items/{id}";
    }
    if (!name.empty() && !names.insert(name).second) return "two parameters have the same name";
  }
  return nullptr;
}

}  // namespace

void Router::add(std::string_view method, std::string_view pattern) {
  const auto refuse = [&](std::string_view why) {
    throw std::invalid_argument(fmt::format("route \"{} {}\": {}", method, pattern, why));
  };
  if (const char* fault = route_fault(method, pattern)) refuse(fault);

  std::size_t node = 0;
  for (std::string_view rest = pattern; !rest.empty();) node = child_for(node, take_segment(rest));
  if (!nodes_[node].routes.emplace(method, route_count_).second) refuse("another route has the same paths");
  ++route_count_;
}

std::size_t Router::child_for(std::size_t parent, std::string_view segment) {
  Node& node = nodes_[parent];
  const std::size_t fresh = nodes_.size();
  const std::size_t child = parameter_name(segment).empty()
                                ? node.literals.emplace(decode_path(segment), fresh).first->second
                                : node.parameter.emplace(node.parameter.value_or(fresh));
  if (child == fresh) nodes_.emplace_back();
  return child;
}

template <class Accept>
bool Router::search(const Node& node, std::string_view path, const Accept& accept) const {
  if (path.empty()) return accept(node.routes);
  if (!path.starts_with('/')) return false;

  const std::string_view segment = take_segment(path);
  const bool is_encoded = segment.find('%') != std::string_view::npos;
  const auto literal = is_encoded ? node.literals.find(decode_path(segment)) : node.literals.find(segment);
  if (literal != node.literals.end() && search(nodes_[literal->second], path, accept)) return true;
  return node.parameter && !segment.empty() && search(nodes_[*node.parameter], path, accept);
}

std::optional<std::size_t> Router::find(std::string_view method, std::string_view path) const {
  std::optional<std::size_t> found;
  search(nodes_.front(), path, [&](const Table& routes) {
    auto route = routes.find(method);
    if (route == routes.end() && method == "HEAD") route = routes.find("GET");
    if (route != routes.end()) found = route->second;
    return found.has_value();
  });
  return found;
}

Response Router::refusal(std::string_view path) const {
  std::set<std::string_view> allowed;
  search(nodes_.front(), path, [&](const Table& routes) {
    for (const auto& route : routes) allowed.insert(route.first);
    return false;
  });
  if (allowed.empty()) return error_response(404, "no route has this path");

  if (allowed.contains("GET")) allowed.insert("HEAD");
  Response response = error_response(405, "this path does not take that method");
  response.headers.emplace_back("Allow", fmt::format("{}", fmt::join(allowed, ", ")));
  return response;
}

Router::Parameters Router::parameters(std::string_view pattern, std::string_view path) {
  Parameters found;
  while (pattern.find('{') != std::string_view::npos) {
    const std::string_view name = parameter_name(take_segment(pattern));
    const std::string_view value = take_segment(path);
    if (!name.empty()) found.emplace(name, decode_path(value));
  }
  return found;
}

}  // namespace poolwatch::serving
