#include "access_control.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "api.hpp"
#include "http/credentials.hpp"
#include "http/response_writer.hpp"

namespace poolwatch::serving {
namespace {

std::string_view authorization_of(const Message& request) {
  return request.header("Authorization").value_or("");
}

bool is_change(const Message& request) { return request.method() != "GET" && request.method() != "HEAD"; }

constexpr std::string_view wrong_token = "the bearer token is missing or wrong";

Response unknown_client(const Message& request) {
  if (!is_change(request)) {
    Response response = error_response(401, "the user name or the password is missing or wrong");
    response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="poolwatch", charset="UTF-8")");
    return response;
  }
  // A change wants the token, so there is no Basic challenge, which would bring up a browser's login box. A
  // page sends the token in place of the password that its browser has saved, and a 401 would make it forget
  // that.
  return json_error(bearer_token(authorization_of(request)) ? 403 : 401, wrong_token);
}

Response too_many(std::string_view reason) {
  Response response = error_response(429, reason);
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response forbidden(const Message& request, std::string_view reason) {
  return request.path().starts_with("/api/") ? json_error(403, reason) : error_response(403, reason);
}

constexpr std::string_view not_local =
    "a client that is not on this machine gets only /metrics, /healthz and /readyz. For the rest, forward "
    "the "
    "port (kubectl port-forward, ssh -L), or start poolwatch with a login (--admin-users) or, on a network "
    "that "
    "you trust, with --admin-readers=anyone";
constexpr std::string_view foreign_host =
    "the Host is not one of this port's names, so the request may come from another site's page. Ask for "
    "localhost, or start poolwatch with that name in --admin-hosts or with a login (--admin-users)";

std::string not_listed(uid_t user) {
  return fmt::format(
      "user {0} is not among this daemon's readers. Ask as root, or start poolwatch with user:{0} or a "
      "group:NAME "
      "in --admin-readers (POOLWATCH_ADMIN_READERS)",
      user);
}

}  // namespace

AccessControl::AccessControl(const AdminOptions& options)
    : users_file_(options.users_file),
      token_file_(options.token_file),
      has_login_(!users_file_.empty() || !options.tls.client_ca_file.empty()),
      readers_(parse_readers(options.readers)),
      reading_hosts_(options.hosts, options.listen,
                     readers_.scope == Readers::Scope::anyone ? OwnHosts::Addresses::any
                                                              : OwnHosts::Addresses::loopback),
      changing_hosts_({}, options.listen, OwnHosts::Addresses::loopback) {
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

void AccessControl::guard(SidePort& port) {
  is_loopback_ = port.is_loopback();
  if (!users_file_.empty()) passwords_.emplace(port.post_to_thread());
  if (!has_login_ && readers_.scope == Readers::Scope::accounts) {
    port.identify_users();
    accounts_.emplace(readers_, port.post_to_thread());
  }
}

void AccessControl::admit_reader(Message request, SidePort::Reply reply, const SidePort::Handler& serve) {
  const bool is_probe = request.path() == "/healthz" || request.path() == "/readyz";
  // A request has one Authorization header, so the token must do without a password.
  if (is_probe || has_token(request)) return serve(std::move(request), std::move(reply));
  if (passwords_) return admit_by_password(request, reply, serve);
  // The handshake has checked the client's certificate.
  if (has_login_) return serve(std::move(request), std::move(reply));
  if (is_open_scrape(request)) return serve(std::move(request), std::move(reply));

  if (readers_.scope != Readers::Scope::anyone && !is_from_this_machine(request)) {
    return reply(refusal(request, not_local));
  }
  if (!reading_hosts_.are_addressed_by(request)) return reply(refusal(request, foreign_host));
  if (accounts_) return admit_by_account(request, reply, serve);
  serve(std::move(request), std::move(reply));
}

bool AccessControl::is_open_scrape(const Message& request) const {
  if (request.path() != "/metrics") return false;
  // The metrics name each source and its culprit's line. A port that listens on the network publishes them.
  if (accounts_ && is_loopback_) return false;
  // A scraper may use any name for this machine, but a page in a browser here may not.
  return !request.is_over_loopback || !is_from_a_browser(request) || reading_hosts_.are_addressed_by(request);
}

Response AccessControl::refusal(const Message& request, std::string_view reason) const {
  // The token would let it in from anywhere, so one that was tried is what to name.
  const bool wants_token = is_change(request) || bearer_token(authorization_of(request));
  if (wants_token && !secrets().token_digest.empty()) return json_error(401, wrong_token);
  return forbidden(request, reason);
}

void AccessControl::admit_by_password(const Message& request, const SidePort::Reply& reply,
                                      const SidePort::Handler& serve) {
  const auto login = basic_login(authorization_of(request));
  if (!login) return reply(unknown_client(request));
  passwords_->check(*secrets().users, *login, request.client_address,
                    [request, reply, serve](PasswordCheck::Result result) {
                      if (result == PasswordCheck::Result::right) return serve(request, reply);
                      if (result == PasswordCheck::Result::wrong) return reply(unknown_client(request));
                      reply(too_many("too many passwords wait to be checked"));
                    });
}

void AccessControl::admit_by_account(const Message& request, const SidePort::Reply& reply,
                                     const SidePort::Handler& serve) {
  if (!request.client_user) {
    return reply(
        forbidden(request,
                  "the kernel does not say which user this client is. Start poolwatch with a login "
                  "(--admin-users) or, if every user of this machine may read, with --admin-readers=local"));
  }
  const uid_t user = *request.client_user;
  accounts_->check(user, [request, reply, serve, user](AccountCheck::Result result) {
    if (result == AccountCheck::Result::listed) return serve(request, reply);
    if (result == AccountCheck::Result::not_listed) return reply(forbidden(request, not_listed(user)));
    reply(too_many("too many users wait to be looked up"));
  });
}

void AccessControl::require_operator(const Message& request) const {
  if (has_token(request)) return;  // No page of another site can make a browser send it.
  if (!secrets().token_digest.empty()) {
    if (has_login_ && !bearer_token(authorization_of(request))) {
      throw HttpError(403, "a reader may not change limits: that needs the admin token, as a bearer token");
    }
    throw HttpError(401, std::string(wrong_token));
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
  if (has_login_) return "a password or a certificate only lets a client read";
  if (!is_loopback_) return "the admin port is not on loopback";
  if (came_through_a_proxy(request)) return "the request came through a proxy or as HTTP/1.0";
  if (!changing_hosts_.are_addressed_by(request)) return "the Host is not localhost or a loopback address";
  if (accounts_ && !(request.client_user && is_root_or_self(*request.client_user))) {
    return "the client is neither root nor the daemon's own user";
  }
  return has_foreign_origin(request) ? "the page came from another site or through a proxy" : nullptr;
}

}  // namespace poolwatch::serving
