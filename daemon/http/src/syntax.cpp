#include "http/syntax.hpp"

#include <algorithm>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <boost/url/pct_string_view.hpp>

namespace poolwatch::serving {
namespace {

std::string percent_decode(std::string_view text, bool plus_is_space) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) return std::string(text);
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return encoded->decode(options);
}

}  // namespace

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) { return boost::beast::iequals(a, b); }

bool is_token(std::string_view text) {
  const boost::beast::http::token_list tokens(text);
  return tokens.begin() != tokens.end() && tokens.begin()->size() == text.size();
}

std::string decode_path(std::string_view text) { return percent_decode(text, false); }
std::string decode_query(std::string_view text) { return percent_decode(text, true); }

}  // namespace poolwatch::serving
