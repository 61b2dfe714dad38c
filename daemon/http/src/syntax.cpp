#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/digit_chars.hpp>
#include <boost/url/params_encoded_view.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace poolwatch::serving {
namespace {

namespace urls = boost::urls;

/// Clients send "a=100%" and "a=x|y", which Boost.URL's parser would refuse with the whole query.
std::string with_strays_encoded(std::string_view query) {
  constexpr auto allowed = urls::pchars + "/?";
  std::string strict;
  for (std::size_t at = 0; at < query.size(); ++at) {
    const bool is_escape = query[at] == '%' && urls::make_pct_string_view(query.substr(at, 3)).has_value();
    if (is_escape || allowed(query[at])) {
      strict += query[at];
    } else {
      strict += fmt::format("%{:02X}", static_cast<unsigned char>(query[at]));
    }
  }
  return strict;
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

bool is_host_and_port(std::string_view text) {
  // Nearly every request has this form, for which the whole grammar of an authority is slow.
  std::string_view port = text;
  const std::string_view host = take_until(':', port);
  if (!host.empty() && std::ranges::all_of(host, urls::unreserved_chars)) {
    return std::ranges::all_of(port, urls::grammar::digit_chars);
  }
  const auto authority = urls::parse_authority(text);
  return authority && !authority->has_userinfo() && !authority->encoded_host().empty();
}

std::string decode_path(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

std::optional<std::string> find_query_parameter(std::string_view query, std::string_view name) {
  if (query.empty()) return std::nullopt;
  const std::string strict = with_strays_encoded(query);
  urls::encoding_opts form;
  form.space_as_plus = true;
  const urls::params_encoded_view parameters(strict);
  for (const auto& parameter : parameters) {
    if (parameter.key.decode(form) == name) return parameter.value.decode(form);
  }
  return std::nullopt;
}

}  // namespace poolwatch::serving
