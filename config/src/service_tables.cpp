#include "service_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "config/config.hpp"
#include "http/route_patterns.hpp"
#include "kinds.hpp"
#include "poolwatch/thread_pool.hpp"
#include "step_time.hpp"
#include "steps.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

/// Each route is a lane, and the pool and the built-in routes need some too.
constexpr std::size_t max_routes = ThreadPool::max_lanes - 16;
constexpr int most_at_once = 1'000'000;
constexpr double highest_rate = 1'000'000;
constexpr std::string_view upstream_header = "upstream.NAME";

/// Reads the key if it is there, and otherwise leaves the default.
template <class Kind, class Value>
void read_optional(const Table& table, std::string_view key, const Kind& kind, Value& value) {
  if (const auto input = table.find(key)) value = kind.read(*input);
}

Upstream read_upstream(const Table& table) {
  table.allow_only({"url", "timeout", "max_body_bytes", "latency", "ca_file"});
  Upstream upstream{.url = HttpUrl::read(table.require("url", HttpUrl::expected()))};
  read_optional(table, "timeout", Timeout(), upstream.timeout);
  read_optional(table, "max_body_bytes", Number{1, 1 << 30}, upstream.max_body_bytes);
  read_optional(table, "ca_file", FileName(), upstream.ca_file);
  if (table.find("latency")) upstream.latency = read_step_time(table, "latency");
  return upstream;
}

std::string read_method(const Input& input) {
  std::string method = input.word();
  if (method.empty()) input.refuse(R"(a method such as "GET" or "POST")");
  for (char& letter : method) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return method;
}

std::string read_path(const Table& table, bool has_work_routes) {
  constexpr std::string_view expected = R"(a path such as "/products/{id}")";
  const Input input = table.require("path", expected);
  std::string path = input.string().value_or("");
  if (!path.starts_with('/')) input.refuse(expected);
  if (has_work_routes && path.starts_with("/work/")) {
    input.fail("/work/ is kept for the built-in routes; choose another path, or set work_routes = false");
  }
  return path;
}

double read_rate(const Input& input) {
  const auto rate = input.real();
  if (!(rate >= 0.0 && rate <= highest_rate)) {
    input.refuse(fmt::format("a number of requests a second, from 0 to {}", highest_rate));
  }
  return *rate;
}

RouteModel read_route(const Table& table, const Service& service, bool has_work_routes) {
  table.allow_only({"path", "method", "max_concurrency", "timeout", "rate", "steps"});
  RouteModel route{.path = read_path(table, has_work_routes), .options = {.origin = table.origin()}};
  if (const auto method = table.find("method")) route.method = read_method(*method);
  read_optional(table, "max_concurrency", Number{0, most_at_once}, route.options.max_concurrency);
  read_optional(table, "timeout", Timeout(), route.options.timeout);
  if (const auto rate = table.find("rate")) route.rate = read_rate(*rate);
  for (const Table& step : table.array_of_tables("steps", R"(a list such as [{ sleep = "100ms" }])")) {
    route.steps.push_back(read_step(step, service));
  }
  return route;
}

std::string write_key(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !name.empty() && std::ranges::all_of(name, is_plain) ? name : quote(name);
}

std::string write_route(const RouteModel& route) {
  std::string text = fmt::format("\n[[route]]\nmethod = {}\npath = {}\nmax_concurrency = {}\n",
                                 quote(route.method), quote(route.path), route.options.max_concurrency);
  if (route.options.timeout.count() != 0) text += "timeout = " + Timeout::write(route.options.timeout) + "\n";
  if (route.rate != 0) text += fmt::format("rate = {}\n", route.rate);
  text += "steps = [\n";
  for (const Step& step : route.steps) text += "  " + write_step(step) + ",\n";
  return text + "]\n";
}

}  // namespace

Service read_service(const Table& file, bool has_work_routes) {
  Service service;
  const Table permits = file.table("permits");
  for (const std::string& name : permits.keys()) {
    service.permits[name] = Number{1, most_at_once}.read(*permits.find(name));
  }
  const Table upstreams = file.table("upstream", upstream_header);
  for (const std::string& name : upstreams.keys()) {
    service.upstreams[name] = read_upstream(upstreams.table(name, upstream_header));
  }

  serving::RoutePatterns patterns;  // Refuses here, with a line number, what the server would refuse later.
  for (const Table& table : file.array_of_tables("route", "tables headed [[route]], in double brackets")) {
    if (service.routes.size() == max_routes) table.fail(fmt::format("there may be at most {}", max_routes));
    const RouteModel& route = service.routes.emplace_back(read_route(table, service, has_work_routes));
    try {
      patterns.add(route.method, route.path);
    } catch (const std::invalid_argument& refusal) {
      throw Error(table.origin() + ": " + text::printable(refusal.what()));
    }
  }
  return service;
}

std::string write_service(const Service& service) {
  std::string text = service.permits.empty() ? "" : "\n[permits]\n";
  for (const auto& [name, count] : service.permits) text += fmt::format("{} = {}\n", write_key(name), count);
  for (const auto& [name, upstream] : service.upstreams) {
    text +=
        fmt::format("\n[upstream.{}]\nurl = {}\ntimeout = {}\nmax_body_bytes = {}\n", write_key(name),
                    HttpUrl::write(upstream.url), Timeout::write(upstream.timeout), upstream.max_body_bytes);
    if (!upstream.ca_file.empty()) text += "ca_file = " + FileName::write(upstream.ca_file) + "\n";
    if (upstream.latency) text += "latency = " + write_step_time(*upstream.latency) + "\n";
  }
  for (const RouteModel& route : service.routes) text += write_route(route);
  return text;
}

}  // namespace poolwatch::config
