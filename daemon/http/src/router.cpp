#include "http/router.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "http/response_writer.hpp"
#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

/// Whether a catch-all's value, joined to a folder, would name something outside that folder.
bool leaves_its_folder(std::string_view encoded_rest) {
  const std::string rest = '/' + decode_path(encoded_rest) + '/';
  return (rest.starts_with("//") && !encoded_rest.empty()) || rest.find("/../") != std::string::npos;
}

}  // namespace

void Router::add(std::string_view method, std::string_view pattern) {
  patterns_.add(method, pattern);
  std::size_t node = 0;
  for (std::string_view rest = pattern; !rest.empty();) node = child_for(node, take_segment(rest));
  nodes_[node].routes.emplace(method, route_count_++);
}

std::size_t Router::child_for(std::size_t parent, std::string_view segment) {
  Node& node = nodes_[parent];
  const std::size_t fresh = nodes_.size();
  std::optional<std::size_t>& wildcard = is_catch_all(segment) ? node.catch_all : node.parameter;
  const std::size_t child = parameter_name(segment).empty()
                                ? node.literals.emplace(decode_path(segment), fresh).first->second
                                : wildcard.emplace(wildcard.value_or(fresh));
  if (child == fresh) nodes_.emplace_back();
  return child;
}

template <class Accept>
bool Router::search(const Node& node, std::string_view path, const Accept& accept) const {
  if (path.empty()) return accept(node.routes);
  if (!path.starts_with('/')) return false;

  const std::string_view rest = path.substr(1);
  const std::string_view segment = take_segment(path);
  const bool is_encoded = segment.find('%') != std::string_view::npos;
  const auto literal = is_encoded ? node.literals.find(decode_path(segment)) : node.literals.find(segment);
  if (literal != node.literals.end() && search(nodes_[literal->second], path, accept)) return true;
  if (node.parameter && !segment.empty() && search(nodes_[*node.parameter], path, accept)) return true;
  return node.catch_all && !leaves_its_folder(rest) && accept(nodes_[*node.catch_all].routes);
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
    const std::string_view segment = take_segment(pattern);
    const std::string_view name = parameter_name(segment);
    const std::string_view value = is_catch_all(segment) ? path.substr(1) : take_segment(path);
    if (!name.empty()) found.emplace(name, decode_path(value));
  }
  return found;
}

}  // namespace poolwatch::serving
