#include "destination.hpp"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/parse.hpp>
#include <map>
#include <mutex>
#include <sstream>

#include "http/credentials.hpp"

namespace poolwatch::program {
namespace {

/// Reading the system's authorities takes tens of milliseconds.
serving::TlsContext client_tls(const std::string& ca_file) {
  static std::mutex mutex;
  // Never destroyed, since OpenSSL may have cleaned up by then.
  static auto& contexts = *new std::map<std::string, serving::TlsContext>;
  const std::lock_guard lock(mutex);
  serving::TlsContext& context = contexts[ca_file];
  if (!context) context = serving::load_client_tls(ca_file);
  return context;
}

std::string request_for(const boost::urls::url_view& url) {
  namespace http = boost::beast::http;
  constexpr unsigned http_1_1 = 11;
  const std::string target = (url.encoded_path().empty() ? "/" : "") + std::string(url.encoded_target());
  http::request<http::empty_body> request(http::verb::get, target, http_1_1);
  request.set(http::field::host, std::string(url.encoded_host_and_port()));
  request.set(http::field::user_agent, "poolwatch");
  if (url.has_userinfo()) {
    request.set(http::field::authorization, serving::basic_authorization({url.user(), url.password()}));
  }
  std::ostringstream bytes;
  bytes << request.base();
  return bytes.str();
}

}  // namespace

PreparedRequest prepare_request(const HttpCall& call) {
  using boost::urls::scheme;
  const auto url = boost::urls::parse_uri(call.url);
  const bool is_https = url && url->scheme_id() == scheme::https;
  if (!url || (!is_https && url->scheme_id() != scheme::http) || url->encoded_host().empty() ||
      (url->has_port() && url->port_number() == 0)) {
    throw std::invalid_argument("the URL must look like http://host:port/path or https://host:port/path");
  }
  const std::uint16_t port =
      url->has_port() ? url->port_number() : boost::urls::default_port(url->scheme_id());
  return {{url->host_address(), port, is_https ? client_tls(call.ca_file) : nullptr}, request_for(*url)};
}

std::string without_password(std::string_view url) {
  // Not parsed: a password with a "/" or an "@" in it is just what makes a URL malformed.
  const std::size_t scheme_end = url.find("://");
  const std::size_t colon = url.find(':', scheme_end == std::string_view::npos ? 0 : scheme_end + 1);
  const std::size_t at = url.rfind('@');
  if (at == std::string_view::npos || colon > at) return std::string(url);
  return std::string(url.substr(0, colon)) + ":xxxxx" + std::string(url.substr(at));
}

}  // namespace poolwatch::program
