#include "assembly/routes.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <locale>

namespace poolwatch::dotnet::trace {

std::string normal_route(std::string_view route) {
  if (route.starts_with("~/")) route.remove_prefix(1);
  if (route.starts_with('/')) route.remove_prefix(1);
  if (route.ends_with('/')) route.remove_suffix(1);
  return std::string("/").append(route);
}

std::string join_routes(std::string_view prefix, std::string_view route) {
  std::string joined = normal_route(normal_route(prefix).substr(1) + normal_route(route));
  if (joined.size() > Metadata::longest_name) throw FormatError("a route is longer than 1,024 bytes");
  return joined;
}

std::string http_method_named(std::string_view word) {
  for (const std::string_view known : {"Get", "Post", "Put", "Delete", "Patch", "Head", "Options"}) {
    if (word == known) return boost::to_upper_copy(std::string(word), std::locale::classic());
  }
  return "";
}

std::vector<RouteHandler> Assembly::routes() const {
  std::vector<RouteHandler> routes;
  add_mvc_routes(metadata_, routes);
  add_minimal_routes(image_, metadata_, routes);
  return routes;
}

}  // namespace poolwatch::dotnet::trace
