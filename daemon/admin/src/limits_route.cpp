#include "limits_route.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <limits>
#include <utility>

#include "api.hpp"
#include "http/address.hpp"
#include "http/syntax.hpp"
#include "poolwatch/thread_pool.hpp"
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

  boost::system::error_code error;
  json::value body = json::parse(text, error);
  if (error) throw HttpError(400, "the body is not JSON: " + error.message());
  if (!body.is_object()) throw HttpError(400, R"(the body must be an object, such as {"max_threads": 64})");
  return std::move(body.get_object());
}

int whole_number(const json::value& value, std::string_view name, int least, int most) {
  boost::system::error_code error;
  const int number = value.to_number<int>(error);
  if (error || number < least || number > most) {
    throw HttpError(400, fmt::format("{} must be a whole number from {} to {}", name, least, most));
  }
  return number;
}

std::map<std::string, int> parse_lanes(const json::value& lanes) {
  if (!lanes.is_object()) throw HttpError(400, R"(lanes must be an object, such as {"GET /report": 32})");
  std::map<std::string, int> limits;
  for (const auto& field : lanes.get_object()) {
    const std::string name(field.key());
    limits[name] = whole_number(field.value(), fmt::format("the limit of \"{}\"", name), 0,
                                std::numeric_limits<int>::max());
  }
  return limits;
}

exporters::PoolLimits parse_limits(const json::object& body) {
  exporters::PoolLimits limits;
  for (const auto& field : body) {
    const std::string_view name = field.key();
    if (name == "min_threads" || name == "max_threads") {
      (name == "min_threads" ? limits.min_threads : limits.max_threads) =
          whole_number(field.value(), name, 1, ThreadPool::thread_ceiling);
    } else if (name == "lanes") {
      limits.lanes = parse_lanes(field.value());
    } else {
      throw HttpError(
          400, fmt::format("unknown field \"{}\"; there are min_threads, max_threads and lanes", name));
    }
  }
  return limits;
}

json::object limits_json(const exporters::PoolLimits& limits) {
  json::object object{{"min_threads", nullptr}, {"max_threads", nullptr}};
  if (limits.min_threads) object["min_threads"] = *limits.min_threads;
  if (limits.max_threads) object["max_threads"] = *limits.max_threads;
  json::object& lanes = object["lanes"].emplace_object();
  for (const auto& [name, limit] : limits.lanes) lanes[exporters::valid_utf8(name)] = limit;
  return object;
}

}  // namespace

Response put_limits(const Message& request, const AdminAccess& access, exporters::Watchlist& sources,
                    Log& log) {
  authorize(request, access);
  const auto recorder = chosen_source(request, sources);
  const json::object body = parse_body(request);
  try {
    const exporters::PoolLimits set = recorder->source().change_limits(parse_limits(body));
    log.write(LogLevel::info, "limits changed through the admin port: " + json::serialize(body));
    return json_response(json::serialize(limits_json(set)));
  } catch (const std::invalid_argument& refusal) {
    throw HttpError(400, refusal.what());
  }
}

}  // namespace poolwatch::serving
