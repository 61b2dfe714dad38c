#include "json_body.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <utility>

#include "http/syntax.hpp"
#include "poolwatch/response.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {

namespace json = boost::json;

json::object parse_body(const Message& request) {
  std::string_view content_type = request.header("Content-Type").value_or("");
  if (text::normalized(take_until(';', content_type)) != "application/json") {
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

}  // namespace poolwatch::serving
