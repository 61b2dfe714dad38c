#include "admin/limits_route.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <limits>
#include <utility>
#include <vector>

#include "http/address.hpp"
#include "http/syntax.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

namespace json = boost::json;

/// Takes the same time wherever they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

bool is_from_another_site(const Message& request) {
  // Browsers send this one only to secure origins and loopback, but it holds behind a proxy too.
  if (const auto site = request.header("Sec-Fetch-Site")) return site != "same-origin" && site != "none";
  const auto origin = request.header("Origin");
  if (!origin) return false;
  const std::size_t scheme_end = origin->find("://");
  return scheme_end == std::string_view::npos ||
         !equal_ignoring_case(origin->substr(scheme_end + 3), request.header("Host").value_or(""));
}

/// A page whose own name has been pointed at 127.0.0.1 is of the same origin, but its Host gives it away.
bool is_addressed_to_loopback(const Message& request, const AdminAccess& access) {
  const std::string host(host_of(request.header("Host").value_or("localhost")));
  boost::system::error_code not_an_address;
  return equal_ignoring_case(host, "localhost") || equal_ignoring_case(host, access.listen_host) ||
         boost::asio::ip::make_address(host, not_an_address).is_loopback();
}

void authorize(const Message& request, const AdminAccess& access) {
  if (is_from_another_site(request)) throw HttpError(403, "a page from another site may not change limits");
  if (!access.token.empty()) {
    std::string_view credentials = request.header("Authorization").value_or("");
    if (!equal_ignoring_case(take_until(' ', credentials), "Bearer") ||
        !is_same_secret(credentials, access.token)) {
      throw HttpError(401, "the bearer token is missing or wrong");
    }
  } else if (!access.is_loopback) {
    throw HttpError(403, "the admin port is not on loopback, so this needs a token, and none is configured");
  } else if (!is_addressed_to_loopback(request, access)) {
    throw HttpError(403, "without a token, address the admin port as localhost or by its loopback address");
  }
}

json::object parse_body(const Message& request) {
  std::string_view content_type = request.header("Content-Type").value_or("");
  if (exporters::normalized(take_until(';', content_type)) != "application/json") {
    throw HttpError(415, "the content type must be application/json");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view text = request.body;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  json::error_code error;
  json::value body = json::parse(text, error);
  if (error) throw HttpError(400, "the body is not JSON: " + error.message());
  if (!body.is_object()) throw HttpError(400, R"(the body must be an object, such as {"max_threads": 64})");
  return std::move(body.get_object());
}

int whole_number(const json::value& value, std::string_view name, int least, int most) {
  json::error_code error;
  const int number = value.to_number<int>(error);
  if (error || number < least || number > most) {
    throw HttpError(400, fmt::format("{} must be a whole number from {} to {}", name, least, most));
  }
  return number;
}

using LaneLimits = std::vector<std::pair<Lane, int>>;

LaneLimits parse_lanes(const json::value& lanes, const ThreadPool& pool) {
  if (!lanes.is_object()) throw HttpError(400, R"(lanes must be an object, such as {"GET /report": 32})");
  LaneLimits limits;
  for (const auto& field : lanes.get_object()) {
    const std::string_view name = field.key();
    const auto lane = pool.find_lane(name);
    if (!lane) throw HttpError(400, fmt::format("there is no lane \"{}\"", name));
    limits.emplace_back(*lane, whole_number(field.value(), fmt::format("the limit of \"{}\"", name), 0,
                                            std::numeric_limits<int>::max()));
  }
  return limits;
}

void apply_limits(const json::object& body, ThreadPool& pool) {
  const Stats before = pool.stats();
  int min = before.min_threads;
  int max = before.max_threads;
  LaneLimits lanes;
  for (const auto& field : body) {
    const std::string_view name = field.key();
    if (name == "min_threads" || name == "max_threads") {
      (name == "min_threads" ? min : max) = whole_number(field.value(), name, 1, ThreadPool::thread_ceiling);
    } else if (name == "lanes") {
      lanes = parse_lanes(field.value(), pool);
    } else {
      throw HttpError(
          400, fmt::format("unknown field \"{}\"; there are min_threads, max_threads and lanes", name));
    }
  }

  // The last step that can fail is the first that changes anything.
  const bool differ = min != before.min_threads || max != before.max_threads;
  if (differ && !pool.set_thread_limits(min, max)) {
    throw HttpError(400, fmt::format("min_threads ({}) would be above max_threads ({})", min, max));
  }
  for (const auto& [lane, limit] : lanes) lane.set_max_concurrency(limit);
}

json::object limits_in_force(const Stats& stats) {
  json::object lanes;
  for (const LaneStats& lane : stats.lanes) {
    if (lane.max_concurrency != 0) lanes[exporters::valid_utf8(lane.name)] = lane.max_concurrency;
  }
  return {
      {"min_threads", stats.min_threads}, {"max_threads", stats.max_threads}, {"lanes", std::move(lanes)}};
}

Response json_response(int status, const json::object& body) {
  Response response{.status = status, .body = json::serialize(body), .content_type = "application/json"};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace

Response put_limits(const Message& request, const AdminAccess& access, ThreadPool& pool, Log& log) {
  try {
    authorize(request, access);
    const json::object body = parse_body(request);
    apply_limits(body, pool);
    log.write(LogLevel::info, "limits changed through the admin port: " + json::serialize(body));
    return json_response(200, limits_in_force(pool.stats()));
  } catch (const HttpError& refusal) {
    return json_response(refusal.status(), {{"error", refusal.what()}});
  }
}

}  // namespace poolwatch::serving
