#include "api.hpp"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <charconv>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::serving {

Response json_response(std::string body) {
  return {.body = std::move(body), .content_type = "application/json"};
}

Response json_error(int status, std::string_view message) {
  Response response =
      json_response(boost::json::serialize(boost::json::object{{"error", text::valid_utf8(message)}}));
  response.status = status;
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

std::shared_ptr<sampling::Sampler> chosen_source(const Message& request, sampling::Watchlist& sources) {
  if (const auto name = request.query("source")) {
    if (auto sampler = sources.find(*name)) return sampler;
    throw HttpError(404, fmt::format("there is no source \"{}\"; /api/sources lists them", *name));
  }
  const auto all = sources.samplers();
  if (all.empty()) throw HttpError(404, "no source is watched yet");
  return all.front();
}

std::optional<std::int64_t> time_parameter(const Message& request, std::string_view name) {
  const auto text = request.query(name);
  if (!text) return std::nullopt;
  const char* const end = text->data() + text->size();
  std::int64_t time_ms = 0;
  const auto parsed = std::from_chars(text->data(), end, time_ms);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    throw HttpError(400, fmt::format("{} must be a Unix time in milliseconds", name));
  }
  return time_ms;
}

}  // namespace poolwatch::serving
