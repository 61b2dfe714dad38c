#include "access_control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/address.hpp>
#include <stdexcept>
#include <utility>

#include "api.hpp"
#include "http/address.hpp"
#include "http/credentials.hpp"
#include "http/response_writer.hpp"
#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

std::string_view authorization_of(const Message& request) {
  return request.header("Authorization").value_or("");
}

bool is_from_another_site(const Message& request) {
  // Browsers send this one only to secure origins and loopback.
  const std::string_view site = request.header("Sec-Fetch-Site").value_or("none");
  return site != "same-origin" && site != "none";
}

/// The page is another site's, or a proxy has rewritten Host.
bool has_foreign_origin(const Message& request) {
  const auto origin = request.header("Origin");
  if (!origin) return false;
  const std::size_t scheme_end = origin->find("://");
  return scheme_end == std::string_view::npos ||
         !equal_ignoring_case(origin->substr(scheme_end + 3), request.header("Host").value_or(""));
}

/// By default nginx adds no header and rewrites Host, and only its HTTP/1.0 gives it away.
bool came_through_a_proxy(const Message& request) {
  constexpr std::array signs{"Forwarded",         "Via",      "X-Forwarded-For", "X-Forwarded-Host",
                             "X-Forwarded-Proto", "X-Real-IP"};
  return request.is_http_1_0 ||
         std::ranges::any_of(signs, [&](const char* name) { return request.header(name).has_value(); });
}

/// A page whose own name has been pointed at 127.0.0.1 is of the same origin, but its Host gives it away.
bool is_addressed_to_loopback(const Message& request, std::string_view listen_host) {
  const std::string host(host_of(request.header("Host").value_or("")));
  boost::system::error_code not_an_address;
  return equal_ignoring_case(host, "localhost") || equal_ignoring_case(host, listen_host) ||
         boost::asio::ip::make_address(host, not_an_address).is_loopback();
}

Response unknown_client(const Message& request) {
  // A browser would answer a Basic challenge with its login box, where a token is what is wanted.
  if (request.method() == "PUT") return json_error(401, "the bearer token is missing or wrong");
  Response response = error_response(401, "the user name or the password is missing or wrong");
  response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="poolwatch", charset="UTF-8")");
  return response;
}

Response too_many_logins() {
  Response response = error_response(429, "too many passwords wait to be checked");
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

AccessControl::AccessControl(const AdminOptions& options)
    : users_file_(options.users_file),
      token_file_(options.token_file),
      tells_clients_apart_(!users_file_.empty() || !options.tls.client_ca_file.empty()) {
  if (!options.token.empty()) {
    if (!token_file_.empty()) throw std::invalid_argument("give the admin token or a file with it, not both");
    secrets_.token_digest = digest_of(options.token);
  }
  reload_users();
  reload_token();
}

void AccessControl::reload_users() {
  if (users_file_.empty()) return;
  auto users = std::make_shared<const Users>(read_users(users_file_));
  const std::lock_guard lock(mutex_);
  secrets_.users = std::move(users);
}

void AccessControl::reload_token() {
  if (token_file_.empty()) return;
  std::string digest = digest_of(read_token(token_file_));
  const std::lock_guard lock(mutex_);
  secrets_.token_digest = std::move(digest);
}

void AccessControl::guard(const SidePort& port) {
  listen_host_ = port.host();
  is_loopback_ = port.is_loopback();
  if (!users_file_.empty()) passwords_.emplace(port.post_to_thread());
}

void AccessControl::admit_reader(Message request, SidePort::Reply reply, const SidePort::Handler& serve) {
  const std::shared_ptr<const Users> users = secrets().users;
  const bool is_probe = request.path() == "/healthz" || request.path() == "/readyz";
  // A request has one Authorization header, so the token must do without a password.
  if (!users || is_probe || has_token(request)) return serve(std::move(request), std::move(reply));

  const auto login = basic_login(authorization_of(request));
  if (!login) return reply(unknown_client(request));
  passwords_->check(
      *users, *login, request.client_address, [request, reply, serve](PasswordCheck::Result result) {
        if (result == PasswordCheck::Result::right) return serve(request, reply);
        reply(result == PasswordCheck::Result::wrong ? unknown_client(request) : too_many_logins());
      });
}

void AccessControl::require_operator(const Message& request) const {
  if (has_token(request)) return;  // No page of another site can make a browser send it.
  if (!secrets().token_digest.empty()) {
    if (tells_clients_apart_ && !bearer_token(authorization_of(request))) {
      throw HttpError(403, "a reader may not change limits: that needs the admin token, as a bearer token");
    }
    throw HttpError(401, "the bearer token is missing or wrong");
  }
  if (is_from_another_site(request)) throw HttpError(403, "a page from another site may not change limits");
  if (const char* doubt = doubt_about_locality(request)) {
    throw HttpError(403, fmt::format("{}, so a change needs a token, and none is configured", doubt));
  }
}

bool AccessControl::needs_token(const Message& request) const {
  return !secrets().token_digest.empty() || doubt_about_locality(request) != nullptr;
}

AccessControl::Secrets AccessControl::secrets() const {
  const std::lock_guard lock(mutex_);
  return secrets_;
}

bool AccessControl::has_token(const Message& request) const {
  const auto token = bearer_token(authorization_of(request));
  return token && digest_of(*token) == secrets().token_digest;
}

const char* AccessControl::doubt_about_locality(const Message& request) const {
  if (tells_clients_apart_) return "a password or a certificate only lets a client read";
  if (!is_loopback_) return "the admin port is not on loopback";
  if (came_through_a_proxy(request)) return "the request came through a proxy or as HTTP/1.0";
  if (!is_addressed_to_loopback(request, listen_host_))
    return "the Host is not localhost or a loopback address";
  return has_foreign_origin(request) ? "the page came from another site or through a proxy" : nullptr;
}

}  // namespace poolwatch::serving
